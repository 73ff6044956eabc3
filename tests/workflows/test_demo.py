import figureground


def test_the_demo_finds_the_bias_that_it_planted(tmp_path):
    result = figureground.demo(out=tmp_path, steps=60)
    assert result.verdict == "relies_on_background"
    assert result.accuracy["original"].low > 0.6
    assert "relies on the background" in (tmp_path / "report.html").read_text()
    assert figureground.load_model(tmp_path / "erm").classes == result.classes
