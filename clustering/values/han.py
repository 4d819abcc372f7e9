"""Chinese characters, and how they sound."""

import re
import unicodedata

HAN = re.compile("[\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f]")


class _Sounds(dict[int, str]):
    def __missing__(self, code: int) -> str:
        character = chr(code)
        if HAN.match(character):
            from pypinyin import (
                lazy_pinyin,  # its tables take a while to load, and most data has no use for them
            )

            sound = lazy_pinyin(character)[0]
        else:
            sound = unicodedata.normalize("NFD", character)  # Hangul syllables, as their letters
        self[code] = sound
        return sound


_SOUNDS = _Sounds()


def romanise(text: str) -> str:
    """The text with each syllable spelt out, so that characters that sound the same are the same."""
    return text if text.isascii() else text.translate(_SOUNDS)
