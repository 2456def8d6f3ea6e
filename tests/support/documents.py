"""What must hold of every document, and short ways to look at one."""

from itertools import pairwise

from searchos_nb.pages import parse


def assert_sound(document):
    text = document.text

    def assert_placed(part):
        assert text[part.span.start : part.span.end] == part.text
        for link in getattr(part, "links", ()):
            assert part.span.start <= link.span.start < link.span.end <= part.span.end
            assert_placed(link)

    text.encode()  # no lone surrogates, which could not be stored
    for passage in document.passages:
        assert passage.text.strip()
        assert_placed(passage)
    for link in document.links:
        if link.span.start < link.span.end:
            assert_placed(link)
    for field in document.fields:
        assert_placed(field.value)
        assert field.span.start <= field.value.span.start < field.value.span.end <= field.span.end
        assert not field.is_labelled or field.label in " ".join(text[field.span.start : field.span.end].split())
    for table in document.tables:
        assert table.rows
        for row in table.rows:
            assert len(row.cells) == len(table.headers)
            assert table.span.start <= row.span.start <= row.span.end <= table.span.end
            for cell in filter(None, (*row.cells, row.group)):
                assert_placed(cell)
                assert not cell.text or cell.span.end <= row.span.end
    assert all(span.end <= following.start for (span, _), (following, _) in pairwise(document.placements))
    assert all(document.page_number(span.start) == box.page for span, box in document.placements)
    assert all(start <= following for start, following in pairwise(document.page_starts))


def read(body, name="page.html", content_type=""):
    document = parse(body.encode() if isinstance(body, str) else body, f"https://example.org/{name}", content_type)
    assert_sound(document)
    return document


def grid(table):
    return [list(table.headers), *([cell.text for cell in row.cells] for row in table.rows)]


def fields(document):
    return {" > ".join((*field.parents, field.label)): field.value.text for field in document.fields}
