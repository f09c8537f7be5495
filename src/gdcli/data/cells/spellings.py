"""Values that are no bare numbers. These patterns are slow to compile, so they load lazily."""

import re

FOOTNOTED = re.compile(r"([-+]?[\d.,]*\d)[*#†]+")  # as agencies mark an estimate
WITH_UNIT = re.compile(
    r"[-+]?([$€£¥]) ?[-+\d.,]+|[-+]?[\d.,]+(?:[eE][-+]?\d+)? ?([$€£%°].?|(?<= )[^\W\d]\S{0,7})"
)
DURATION = re.compile(
    r"([-+]?)(?:(\d{1,6}):(?=\d\d?:))?(\d{1,6}):([0-5]\d(?:[.,]\d+)?)( ?[AaPp][Mm])?"
)
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = f"(?:{'|'.join(MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
_YEAR = r"(?:\d{4}|\d\d)"
DATE = re.compile(
    rf"""(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\ )?
         (?P<day> \d{{4}}(?:[-/]\d\d|(?P<a>[-/.])\d\d?(?P=a)\d\d?) | \d\d/\d{{4}}
           | \d\d?(?P<b>[-/.])\d\d?(?P=b){_YEAR}
           | \d\d?[-./ ]*{_MONTH}[-.,/ ]*{_YEAR} | {_MONTH}[-./ ]+{_YEAR}
           | \d{{4}}[-/ ]{_MONTH}(?:[-/ ]\d\d?)? | {_MONTH}\.?\ \d\d?,?\ \d{{4}} )
         (?: (?:t|,?\ +)
             (?P<time> \d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?
                       \ ?(?:[ap]m)?\ ?(?:z|utc|gmt|[-+][\d:]{{2,5}})? ) )?
     """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
SPELLINGS = (DATE, DURATION, WITH_UNIT, FOOTNOTED)
