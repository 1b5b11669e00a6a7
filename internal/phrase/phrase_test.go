package phrase

import "testing"

func TestEveryPhraseIsFoundAgain(t *testing.T) {
	for _, label := range []string{System, Summary, Document("a.txt"), Moved("tool look") + "\n"} {
		if rest := WithoutLabels(label + "[text]"); rest != "[text]" {
			t.Errorf("%q leaves %q", label, rest)
		}
	}
	for _, standIn := range []string{OldScreenshot, Unsendable("a.wav"), Refused("a.png", "it is damaged")} {
		if rest, n := WithoutStandIns("text\n" + standIn); rest != "text\n" || n != 1 {
			t.Errorf("%q leaves %q, and counts %d", standIn, rest, n)
		}
	}
	for _, tool := range []string{"", "look"} {
		if output, found := CutOutputLabel(Output(tool) + "\ntext"); output != "text" || !found {
			t.Errorf("%q leaves %q", Output(tool), output)
		}
	}
	if start, found := CutShortenedMark(Shortened("abcdef", 2)); start != "ab\n" || !found {
		t.Errorf("a shortened output begins with %q", start)
	}
}
