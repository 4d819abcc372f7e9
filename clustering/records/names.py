"""Given names and their short forms."""

_FAMILIES = """
abigail abby abbie gail; albert al bert bertie; alexander alex alec sandy sasha; alexandra alex sandra sasha;
alfred alf alfie fred; amanda mandy; andrew andy drew; angela angie; anne ann annie nancy; anthony tony;
archibald archie; arthur art artie; barbara barb babs; benjamin ben benny; bernard bernie; bradley brad;
catherine cathy kate katie kitty; katherine kathy kate katie kitty kay; charles charlie chuck chas;
charlotte lottie charlie; christine chris tina; christina chris tina; christopher chris kit; cynthia cindy;
daniel dan danny; david dave davy; deborah deb debbie; dennis denny; donald don donnie; dorothy dot dolly;
douglas doug; edmund ed ned ted; edward ed eddie ned ted teddy; eleanor ellie nell nora;
elizabeth liz lizzie beth betty bess eliza lisa libby; emily em emmy; ernest ernie; eugene gene;
florence flo flossie; frances fran fanny; francis frank fran; frederick fred freddie fritz; gabriel gabe;
geoffrey geoff; george georgie; gerald gerry jerry; gregory greg; harold harry hal; helen nell nellie;
henry harry hank hal; herbert herb bert; isabel bella izzy; isabella bella izzy; jacob jake;
jacqueline jackie; james jim jimmy jamie; jeffrey jeff; jennifer jen jenny; jessica jess jessie;
john jack johnny; jonathan jon jonny; joseph joe joey; josephine jo josie; joshua josh; judith judy;
kathleen kathy; kenneth ken kenny; kimberly kim; lawrence larry laurie; leonard len lenny leo;
louis lou; margaret maggie meg peggy madge greta; mary molly polly mamie; matthew matt; melissa mel missy;
michael mike mick mickey; nathaniel nat nate; nicholas nick nicky; nicole nikki; oliver ollie; olivia liv;
pamela pam; patricia pat patty trish; patrick pat paddy; peter pete; philip phil pip; phillip phil;
raymond ray; rebecca becky becca; reginald reg reggie; richard dick rick ricky rich richie;
robert bob bobby rob robbie bert; ronald ron ronnie; russell russ; samantha sam sammy; samuel sam sammy;
sandra sandy; sarah sally sadie; stephanie steph; stephen steve; steven steve; susan sue susie;
theodore theo ted teddy; theresa terry tess; thomas tom tommy; timothy tim timmy; victoria vicky tori;
vincent vince; virginia ginny; walter walt wally; william bill billy will willie willy liam; zachary zach;
alejandro ale alex; antonio toni tono; dolores lola; enrique quique; francisco paco pancho; guadalupe lupe;
guillermo memo; ignacio nacho; jesus chuy; jose pepe; manuel manolo manu; giuseppe beppe; giovanni gianni;
johannes hans; josef sepp; wolfgang wolf; aleksandr sasha; dmitri dima; ekaterina katya; maria masha;
mikhail misha; natalia natasha; vladimir vova volodya
"""
_SHORT_FORMS = {
    names[0]: frozenset(names[1:]) for names in (family.split() for family in _FAMILIES.split(";"))
}
GIVEN_NAMES = frozenset(_SHORT_FORMS).union(*_SHORT_FORMS.values())


def is_short_form(a: str, b: str) -> bool:
    """Whether one name is a familiar form of the other."""
    return a in _SHORT_FORMS.get(b, ()) or b in _SHORT_FORMS.get(a, ())
