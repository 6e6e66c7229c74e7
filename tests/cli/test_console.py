from conicsvm.cli.console import aligned


def test_a_table_keeps_labels_as_text_and_spells_out_control_characters():
    rows = [["007", "1.50"], ["1e3", 12], ["a\n\x1b", "-"]]
    assert aligned(["class", "margin"], rows).splitlines() == [
        "class    margin",
        "007        1.50",
        "1e3          12",
        r"a\n\x1b       -",
    ]
