import figureground


def test_the_demo_finds_the_bias_that_it_planted_and_lessens_it(tmp_path):
    result = figureground.demo(out=tmp_path, steps=300)
    assert result["erm"].verdict == "relies_on_background"
    assert result["erm"].accuracy["original"].low > 0.6
    assert result["fusion"].reliance["background"].high < result["erm"].reliance["background"].low
    assert "fusion" in (tmp_path / "report.html").read_text()
    assert figureground.load_model(tmp_path / "erm").classes == result["erm"].classes
