import pytest

from clustering.blocking.double_metaphone import double_metaphone

# Word, primary and alternate, as the C++ implementation in DoubleMetaphone 1.2 gives them.
CODES = """
smith:SM0:XMT schmidt:XMT:SMT bacher:PKR:PKR macher:MKR:MKR caesar:SSR:SSR chianti:KNT:KNT michael:MKL:MXL
chemistry:KMSTR:KMSTR chorus:KRS:KRS chore:XR:XR orchestra:ARKSTR:ARKSTR architect:ARKTKT:ARKTKT
orchid:ARKT:ARKT wachtler:AKTLR:FKTLR church:XRX:XRK mchugh:MK:MK richard:RXRT:RKRT czerny:SRN:XRN
focaccia:FKX:FKX accident:AKSTNT:AKSTNT succeed:SKST:SKST bacchus:PKS:PKS bellocchio:PLX:PLX
mcclellan:MKLLN:MKLLN ciao:S:X cecil:SSL:SSL edge:AJ:AJ edgar:ATKR:ATKR ghislane:JLN:JLN ghost:KST:KST
burgher:PRKR:PRKR hugh:H:H bough:P:P broughton:PRTN:PRTN laugh:LF:LF night:NT:NT gnome:NM:NM agnes:AKNS:ANS
signor:SNR:SKNR cagney:KKN:KKN tagliaro:TKLR:TLR gerald:KRLT:JRLT danger:TNJR:TNKR berger:PRKR:PRJR
biaggi:PJ:PK rogier:RJ:RJR getty:KT:KT schlegel:XLKL:SLKL ahab:AHP:AHP jose:HS:HS joseph:JSF:HSF
jankelowicz:JNKLTS:ANKLFX bajador:PJTR:PHTR raj:RJ:R fjord:FJRT:FJRT knight:NT:NT cabrillo:KPRL:KPR
gallegos:KLKS:KKS thumb:0M:TM dumber:TMR:TMR psalm:SLM:SLM philip:FLP:FLP campbell:KMPL:KMPL
hochmeier:HKMR:HKMR island:ALNT:ALNT sugar:XKR:SKR holmsheim:HLMSM:HLMSM shaw:X:XF mansion:MNSN:MNXN
snider:SNTR:XNTR szabo:SP:XP schenker:XNKR:SKNKR school:SKL:SKL schneider:XNTR:SNTR science:SNS:SNS
scott:SKT:SKT artois:ART:ARTS nation:NXN:NXN thatcher:0XR:TXR thomas:TMS:TMS matthew:M0:MTF wright:RT:RT
wasserman:ASRMN:FSRMN white:AT:AT arnow:ARN:ARNF filipowicz:FLPTS:FLPFX witz:ATS:FFX
lewandowski:LNTSK:LNTFSK schwarz:XRS:XFRTS xavier:SF:SFR breaux:PR:PR maxwell:MKSL:MKSL zhao:J:J
mazzola:MSL:MTSL kuczewski:KSSK:KXFSK
"""


@pytest.mark.parametrize(("word", "primary", "alternate"), [case.split(":") for case in CODES.split()])
def test_codes(word, primary, alternate):
    assert double_metaphone(word) == (primary, alternate)


@pytest.mark.parametrize("word", ["", "h", "w", "42"])
def test_a_word_without_a_sound_has_empty_codes(word):
    assert double_metaphone(word) == ("", "")
