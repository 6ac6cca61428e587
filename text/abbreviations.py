"""Words whose full stop does not, or need not, end a sentence. All are lower case."""

from functools import cache
from typing import NamedTuple


class Habits(NamedTuple):
    abbreviations: frozenset[str]
    """These never end a sentence: titles, `bzw.`, `e.g.`."""
    closers: frozenset[str]
    """These may stand last in a sentence: `etc.`, `Inc.`."""
    starters: frozenset[str]
    """Words capitalised only at a sentence's start, so a full stop before one ends a sentence."""


_EVERYWHERE = "dr prof mr mrs ms st vs cf e.g i.e ing mt"
_ABBREVIATIONS = {
    "afr": "mnr edms mev mej me ds bv bl nl ong o.a d.w.s genl kapt adv",
    "ast": "sr sra dña d páx núm avda exm p.ex",
    "cat": "sr sra srta dra av pàg núm p.ex",
    "ces": "např tzv tj tzn resp mj popř př č str ul nám sv mgr bc mudr judr phdr doc cca vč pí p",
    "deu": "bzw ca vgl ggf evtl inkl exkl zzgl bspw sog hr fr frl dipl med hl geb gest bzgl gem lt "
    "z.b d.h u.a v.a z.t u.u i.d.r insb ehem engl dt franz lat allg max mind eigtl zw nr abb",
    "eng": "messrs rev hon gen col lt sgt capt cpl gov sen rep pres supt approx fig ft viz v",
    "fra": "mm mme mlle me mgr ste env av apr bd ex p.ex chap",
    "hrv": "npr tj tzv sv gđa gosp br ul dipl mr sc doc odn engl str tel",
    "ita": "sig sigg dott avv arch geom on pag es gen sen mons",
    "nld": "dhr nr mevr mw drs ir bijv bv o.a d.w.z nl ca blz resp zgn t.o.v i.p.v",
    "pol": "np tzw tj ul al św mgr inż hab ok m.in godz im ks gen",
    "por": "sr sra srta dra profa av exmo exma pág eng ex sto sta",
    "ron": "dl dna dra str nr bd ex sf",
    "rus": "англ ул им проф акад св стр рис напр т.е т.к т.н см ок пр тов д-р",
    "spa": "sr sra srta sres dra dña lic avda av pág núm ej p.ej gral sto sta aprox ee",
    "ukr": "англ вул ім проф акад св стор напр т.зв див просп пл",
}
_CLOSERS_EVERYWHERE = "etc inc ltd co corp jr al"
_CLOSERS = {
    "afr": "ens",
    "ces": "atd apod aj tis mil mld kč hod min stol",
    "deu": "usw mio mrd tsd str jh jhd chr min std sek abs art bd kap tel ff hbf mwst pkt aufl "
    "jan feb apr aug sept okt nov dez mo di mi do sa ggü anm bsp co stk gebr",
    "eng": "sr bros dept univ ave blvd rd jan feb aug sept oct nov dec",
    "fra": "j.-c janv févr oct nov déc",
    "hrv": "itd sl god",
    "ita": "ecc",
    "nld": "enz",
    "pol": "itd itp tys",
    "rus": "гг др долл руб тыс млн млрд вв",
    "spa": "uu ud uds",
    "ukr": "рр ін грн тис млн млрд ст",
}
_STARTERS = {
    "afr": "die dit hy sy ons hulle ek daar in maar",
    "ast": "el la los les un una nun en pero",
    "ces": "to ten ta je byl byla ale když pak na po v já my on ona jeho",
    "deu": "der die das den dem des ein eine einer einen einem er sie es ich du wir ihr man dies "
    "diese dieser dieses da dann danach dabei damit daher deshalb dort hier doch aber und oder "
    "auch als am an auf aus bei bis im in mit nach seit um von vor zu zum zur für wenn weil wer "
    "was wie wo warum so nun jetzt heute alle alles viele sein seine ihre mein meine unser unsere "
    "kein keine nicht nur noch schon bitte außerdem trotzdem leider später zwei drei",
    "eng": "the a an he she it they we i you this that these those there but and in on at if when "
    "what who how why however his her their our my its then after as for so some many all",
    "fra": "le la les un une il elle ils elles nous vous je on ce cette ces mais et en dans cela",
    "hrv": "to on ona oni ali kada u na ovo taj ta nakon međutim",
    "ita": "il lo la gli le un una ma in questo questa non per",
    "nld": "de het een hij zij ze we ik dit dat er maar in",
    "por": "o a os as um uma ele ela eles mas em no na isso este esta",
    "rus": "он она они оно мы я это в на но и по после однако этот эта",
    "spa": "el la los las un una él ella ellos pero en esto este esta no se",
    "ukr": "він вона вони ми я це у в на але і після однак цей ця",
}
# These languages write `3.` for `third`.
ORDINAL_STOPS = frozenset(
    "bos ces dan deu est eus fao fin hrv hun isl ltz lvs nno nob pol slk slv srp tur".split()  # noqa: SIM905
)


@cache
def habits_of(language: str) -> Habits:
    def words(table: dict[str, str], everywhere: str = "") -> frozenset[str]:
        return frozenset(f"{table.get(language[:3], '')} {everywhere}".split())

    return Habits(
        words(_ABBREVIATIONS, _EVERYWHERE), words(_CLOSERS, _CLOSERS_EVERYWHERE), words(_STARTERS)
    )
