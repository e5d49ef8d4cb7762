"""The settings that the readers of tables use."""

from __future__ import annotations

from upsynth._domain.answers import Setting


def table_settings(*columns: str, numbers: bool = True) -> list[Setting]:
    """Returns the settings for a domain that reads tables, to be returned from `upsynth_settings`.

    There is one to choose each of `columns`, then `header`, `sheet` and `encoding`, and, for `numbers`, `decimal`.
    """
    decimal = Setting("decimal", None, "The decimal mark, where 1,500 can be read in two ways.", ("point", "comma"))
    return [
        *(Setting(name, None, f"The column of {name}, by heading or number.") for name in columns),
        Setting("header", "auto", "Whether the first full row names the columns.", ("auto", "yes", "no")),
        Setting("sheet", None, "A workbook's sheet, by name or number."),
        Setting("encoding", None, "The text encoding, such as cp1252, where it cannot be told from the file."),
        *([decimal] if numbers else []),
    ]
