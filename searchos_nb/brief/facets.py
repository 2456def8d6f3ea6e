"""The sides of a topic, such as its definition and its risks: how a question asks for one and a sentence shows it."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache

OVERVIEW = "overview"  # for a sentence that shows no facet


@dataclass(frozen=True)
class Facet:
    """One side of a topic, with the patterns by which a question `asks` for it and a sentence `shows` it."""

    name: str
    chinese: str
    search: tuple[str, str]  # the words to add to a query, in English and in Chinese
    asks: str  # words that frame a question, and so are no part of its topic
    shows: str

    def search_words(self, language: str) -> str:
        english, chinese = self.search
        return chinese if language == "zh" else english


# In the order of a report. A word that can be a topic too ("risk parity", "magic methods") asks only before "of".
FACETS = (
    Facet(
        "definition",
        "定义",
        ("overview", "简介"),
        r"^what(?: is|['’]s| are)\b(?! the\b.* (?:of|between|in|for)\b)|^(?:define|explain|describe)\b"
        r"|\b(?:definition|meaning|overview) of\b|什么是|是什么|的?(?:定义|简介|含义)$",
        r"\b(?:(?:is|are) (?:an?|the (?:\w+ )?(?:name|term|process|way))|refers? to|is defined as|stands for|means)\b"
        r"|是一[种个款套类项门组]|是指|指的是|定义为|意为|代表",
    ),
    Facet(
        "mechanism",
        "原理",
        ("how it works", "原理"),
        r"^(?:how|why) (?:does|do(?! (?:i|we|you)\b)|is|are|did)\b|\bworks?(?= (?:in|on|with)\b|$)"
        r"|\b(?:mechanisms?|causes) of\b|(?:如何|怎么|怎样)(?:工作|运作)|(?:工作)?原理|为什么|为何",
        r"\b(?:works? by|by \w+ing|because|so that|caus(?:es|ed)|mechanism|consists? of|internally|relies on"
        r"|results? in|implemented (?:as|by|with|using)|is based on|whenever)\b|^(?:when|each time)\b"
        r"|原理|机制|通过|由于|因为|基于|从而|组成|^当",
    ),
    Facet(
        "state of the art",
        "现状",
        ("latest developments", "最新进展"),
        r"\b(?:state of the art|(?:current )?stat(?:e|us) of|latest|recent|(?:progress|advances|trends) (?:in|on|of)"
        r"|what(?: is|['’]s) new)\b|最新|进展|现状|趋势",
        r"\b(?:currently|recently|latest|newest|nowadays|as of|no longer|is now|are now|state.of.the.art"
        r"|(?:since|beginning with|starting (?:with|in)) (?:\w+ )?(?:version|\d+))|目前|最新|近年|如今|现已|进展",
    ),
    Facet(
        "comparison",
        "对比",
        ("comparison", "对比"),
        r"\b(?:vs\.?|versus|compared? (?:to|with)|compare|comparison(?: of| between)?"
        r"|differences? between|differs?(?: from)?)(?!\w)|对比|相比|区别|差异|不同$",
        r"\b(?:(?:\w+er|more \w+|less \w+)(?<!rather)(?<!other)(?<!fewer)(?<!lower) than(?! \d| or )|compared|unlike"
        r"|whereas|versus|differs?|differences?)\b|相比|不同于|区别|差异|优于|比.{1,12}更",
    ),
    Facet(
        "applications",
        "应用",
        ("uses", "应用"),
        r"\b(?:(?:uses|applications|advantages|benefits|purpose) of|use cases?|used for|good for)\b"
        r"|^when (?:should|to)\b|^why use\b|应用场景|用途|用处|作用|的应用$|优点|优势|好处",
        r"\b(?:used (?:for|to|by)|useful|use cases?|suit(?:ed|able)|appropriate for|good choice|works? well"
        r"|(?:allows?|lets?|enables?) (?:you|users)|advantages?|benefits?|helps?|easier|motivation|rationale)\b"
        r"|用于|用来|适用|适合|应用于|场景|优点|优势|好处",
    ),
    Facet(
        "data",
        "数据",
        ("statistics", "数据"),
        r"^how (?:many|much)\b|\b(?:statistics|figures) (?:on|of|for|about)\b|多少|的(?:统计)?数据$",
        r"\d\s?(?:%|(?:percent|[mb]illion|thousand|times|[kmgt]i?b|bytes|k?m|kg|ms|seconds|tonnes)\b)|[$€£¥]\s?\d"
        r"|\d,\d{3}\b|\d\s?[万亿倍吨米元]|百分之",
    ),
    Facet(
        "risks",
        "风险",
        ("limitations problems", "风险 问题"),
        r"\b(?:limitations|drawbacks|disadvantages|downsides|pitfalls|dangers|weaknesses|pros and cons"
        r"|(?:risks?|problems|limits|issues|challenges) (?:of|with|in)|risks$)\b"
        r"|局限性?|优?缺点|弊端|风险$|的风险|不足$",
        r"\b(?:risks?|risky|danger\w*|drawbacks?|disadvantages?|downsides?|limitations?|problems?|vulnerab\w+|unsafe"
        r"|insecure|untrusted|attack\w*|not (?:secure|safe|work|support(?:ed)?)|unsupported|beware"
        r"|caution|caveats?|security considerations|warning|pitfalls?|harm\w*|cannot|malicious\w*|corrupt\w*"
        r"|threat\w*)\b|风险|危险|缺点|局限|缺陷|漏洞|不安全|警告|小心|无法|不能|瓶颈|挑战",
    ),
    Facet(
        "methods",
        "方法",
        ("how to guide", "方法"),
        r"^how (?:to|(?:do|can|should) (?:i|we|you|one))\b|\b(?:ways to|best practices|methods (?:of|for))\b"
        r"|(?:如何|怎么样?|怎样)(?!工作|运作)(?:使?用|做)?|的?(?:方法|步骤)$",
        r"^(?:to \w+|use|set|run|add|call|choose|select|create)\b|\b(?:you (?:can|should|must|need)|in order to"
        r"|recommended|best practice|can be \w+ed (?:by|with|using)|way to)\b"
        r"|方法|步骤|首先|可以使用|建议|请|只需|^要|^(?:选择|使用|单击|点击|运行)",
    ),
    Facet(
        "opinions",
        "观点",
        ("opinion criticism", "评价"),
        r"\b(?:opinions?|views|criticisms?) (?:on|of|about)\b|的?(?:评价|看法|观点)$",
        r"\b(?:argue[sd]?|believes?|critics?|critici[sz]\w+|opinion|according to|controvers\w+|(?:we|i) (?:think|feel)"
        r"|proponents|experts)\b|认为|观点|批评|争议|主张",
    ),
    Facet(
        "counter-examples",
        "反例",
        ("exceptions failures", "例外 失败"),
        r"\b(?:counter-?examples?(?: to| of)?|exceptions to)\b|反例",
        r"\b(?:except (?:for|when|that|in)|an exception to|not always|counter-?examples?|on the contrary|unless"
        r"|myth|misconception|not necessarily)\b|例外|反例|并非|并不总|除非|未必|误区",
    ),
)
BY_NAME = {facet.name: facet for facet in FACETS}


def facets_asked_in(question: str) -> tuple[str, ...]:
    """The names of the facets whose wording the question uses."""
    names = [facet.name for facet in FACETS if re.search(facet.asks, question, re.I)]
    # "What is" opens many a question that wants no definition.
    return tuple(name for name in names if name != "definition" or len(names) == 1)


def facet_of(sentence: str, headings: Sequence[str], asked: Collection[str], is_topic: Callable[[str], bool]) -> str:
    """The facet that a sentence and its headings show most signs of. One that the question asks for wins a tie."""
    defines = re.search(BY_NAME["definition"].shows, sentence, re.I)
    if defines and is_topic(sentence[: defines.start()]):
        return "definition"

    def signs(facet: Facet) -> float:
        found: float = len(re.findall(facet.shows, sentence, re.I))
        if any(is_heading_for(facet.name, heading) for heading in headings[-2:]):
            found += 0.75
        return found + 0.5 if found and facet.name in asked else found

    best = max(FACETS[1:], key=signs)
    return best.name if signs(best) else OVERVIEW


@lru_cache(maxsize=4096)
def is_heading_for(facet: str, heading: str) -> bool:
    """Whether a heading announces the facet."""
    return bool(re.search(f"{BY_NAME[facet].asks}|{BY_NAME[facet].shows}", heading, re.I))


def facet_name(facet: str, language: str) -> str:
    """A facet's heading in the reader's language. A user's sub-query is a facet too, and keeps its words."""
    if facet != OVERVIEW and facet not in BY_NAME:
        return facet
    if language == "zh":
        return BY_NAME[facet].chinese if facet in BY_NAME else "概述"
    return facet.capitalize()
