"""Rewriting of the LaTeX constructs whose meaning depends on their arguments, before `convert_latex`."""

import re
import unicodedata

_GROUP = r"\{(?:[^{}\\]++|\\.|\{(?:[^{}\\]++|\\.|\{(?:[^{}\\]++|\\.|\{[^{}]*+\})*+\})*+\})*+\}"
_ARGUMENT = rf"\s*+({_GROUP}|\\[A-Za-z]++|\w)"
# Journals of the American Physical Society write each accent once for math mode and once for text mode.
_MODE_SWITCH = re.compile(
    r"\\ifmmode(?![A-Za-z])(?>.{0,200}?\\else(?![A-Za-z])\s*)(.{0,200}?)\\fi(?![A-Za-z]) ?"
)
_FRACTION = re.compile(rf"(\d?)\\(?:[dtcs]|nice|text)?frac(?![A-Za-z]){_ARGUMENT}{_ARGUMENT}")
_INFIX_FRACTION = re.compile(r"()\{([^{}]{1,80}?)\\over(?![A-Za-z])([^{}]{1,80})\}")
_ROOT = re.compile(rf"\\sqrt(?![A-Za-z])\s*+(?:\[([^\[\]]{{1,10}})\])?{_ARGUMENT}")
_BINOMIAL = re.compile(rf"\\[dt]?binom(?![A-Za-z]){_ARGUMENT}{_ARGUMENT}")
_COMBINING_MARKS = {
    "acute": "\u0301",
    "bar": "\u0304",
    "breve": "\u0306",
    "check": "\u030c",
    "ddot": "\u0308",
    "dot": "\u0307",
    "grave": "\u0300",
    "hat": "\u0302",
    "mathring": "\u030a",
    "tilde": "\u0303",
    "vec": "\u20d7",
}
_MATH_ACCENT = re.compile(rf"\\(?:wide)?({'|'.join(_COMBINING_MARKS)})(?![A-Za-z]){_ARGUMENT}")
_INVISIBLE_ARGUMENT = re.compile(
    rf"\\(?:href|[hv]?phantom|[hv]space\*?|(?:text)?color|noopsort|label|(?:no)?cite[pt]?)\s*+{_GROUP}"
)
# "$2 to $5" is not math: it has no command or script, and its second sign precedes a digit.
_MATH = re.compile(
    r"(?<!\\)\$\$([^$]{1,1000})\$\$|(?<!\\)\\[(\[](.{1,1000}?)\\[)\]]"
    r"|(?<!\\)\$(?:(?=[^$]{0,1000}?(?:\\[A-Za-z]|[_^]))(?!\d[\d.,]*+\s+[A-Za-z]{2})([^$]{1,1000})"
    r"|([<>=+~-])|(?=\S)[^$]{1,200}(?<=\S)(?=\$(?!\d)))(?<!\\)\$"
)
_TIE_AFTER_GROUP = re.compile(r"(?<=[}$])(?<!\{\})~")
_FUNCTION_NAME = re.compile(r"(?<=[A-Za-z])\\(log|ln|exp|sin|cos|tan) (?=[A-Za-z])")
_QUANTITY = re.compile(rf"\\(?:SI|qty)\s*+({_GROUP})\s*+({_GROUP})")  # From the siunitx package.
_DEGREE = re.compile(r"\^\s*+(?:\\circ(?![A-Za-z])|\{\s*\\circ\s*\})")
# Digits in CO$_2$ and $^{13}$C join their word, as in plain text. The exponent of 10^3 keeps its sign.
_SCRIPT_DIGITS = re.compile(r"(?<!\\)_(?=\{?\d)|^\^(?=\{?\d)")
_SINGLE_TERM = re.compile(r"[\w.]+|\\[A-Za-z]+\s*")
_MAX_NESTING = 5


def rewrite_math(latex: str) -> str:
    """Return `latex` with fractions, roots, math accents and mode switches in linear form."""
    if "\\" not in latex and "$" not in latex:
        return latex
    latex = _MODE_SWITCH.sub(r"{\1}", " ".join(latex.split()))
    latex = latex.replace("\\~{}", "{\\textasciitilde}").replace("\\^{}", "{\\textasciicircum}")
    latex = _INVISIBLE_ARGUMENT.sub("", _MATH.sub(_format_math, latex))
    latex = _TIE_AFTER_GROUP.sub(" ", _QUANTITY.sub(_format_quantity, latex))
    latex = _FUNCTION_NAME.sub(r" \1 ", latex)
    for _ in range(_MAX_NESTING):
        previous = latex
        latex = _INFIX_FRACTION.sub(_format_fraction, _FRACTION.sub(_format_fraction, latex))
        latex = _MATH_ACCENT.sub(_format_accent, _ROOT.sub(_format_root, latex))
        latex = _BINOMIAL.sub(r"{C}(\1, \2)", latex)
        if latex == previous:
            break
    return latex


def _format_math(match: re.Match[str]) -> str:
    if not match.lastindex:  # `convert_latex` removes these delimiters.
        return match[0]
    math = _DEGREE.sub("°", match[match.lastindex].strip())
    if not (math.startswith("^") and match.string[match.start() - 1 : match.start()].isdigit()):
        math = _SCRIPT_DIGITS.sub("", math)
    return f"{{{math}}}"


def _format_quantity(match: re.Match[str]) -> str:
    unit = re.sub(r"\\(?:(kilo|centi|milli|micro|nano|mega|giga)\\)?([A-Za-z]+)", r" \1\2", match[2])
    return f"{match[1]} {unit}"


def _format_fraction(match: re.Match[str]) -> str:
    whole_number = f"{match[1]} " if match[1] else ""
    return f"{whole_number}{{{_format_operand(match[2])}/{_format_operand(match[3])}}}"


def _format_root(match: re.Match[str]) -> str:
    sign = {None: "√", "2": "√", "3": "∛", "4": "∜"}.get(match[1], f"({match[1]})√")
    return f"{{{sign}{_format_operand(match[2])}}}"


def _format_accent(match: re.Match[str]) -> str:
    return unicodedata.normalize("NFC", f"{{{match[2]}}}{_COMBINING_MARKS[match[1]]}")


def _format_operand(argument: str) -> str:
    content = argument[1:-1].strip() if argument.startswith("{") else argument.strip()
    is_single_term = _SINGLE_TERM.fullmatch(re.sub(r"\\sqrt|\\(?:math|text)\w*|[{}^]", "", content))
    return f"{{{content}}}" if is_single_term else f"({content})"
