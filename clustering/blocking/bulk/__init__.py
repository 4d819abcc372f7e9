"""Control of block sizes when all blocks are at hand: Nascimento (2017), chapter 7 and appendix C.5."""
