from tests.workers.extract.pages import PROSE, read

FIRST = "The ferry leaves the north quay twice a day, and waits for the tide when the water is low."


def test_the_reader_gives_an_excerpt_and_a_length():
    page = read(f"<nav><a href=/>Home</a></nav><article>{PROSE}</article>", extractor="reader", formats=["text"])
    assert page.metadata["excerpt"] == FIRST
    assert abs(page.metadata["length"] - len(page.formats["text"])) <= 2 * PROSE.count("<p>")  # Less the line breaks.
    described = read(f'<meta name="description" content="Ferry times">{PROSE}', extractor="reader")
    assert described.metadata["excerpt"] == "Ferry times"
    assert len(read(f"<p>{'潮' * 900}", extractor="reader").metadata["excerpt"]) == 500
