package record

import (
	"encoding/json"
	"strconv"

	"github.com/histstore/histstore/canonical"
)

// The lengths of the arrays that hold portable settings, and an override.
const (
	settingsLen = 9
	overrideLen = 6
)

func (w *writer) settings(s *canonical.Settings) {
	w.array(settingsLen)
	w.optionalNumber(s.Temperature)
	w.optionalNumber(s.TopP)
	w.int(bit(s.Stop != nil))
	w.strs(s.Stop...)
	w.str(s.Effort)
	w.int(s.ThinkingBudget)
	w.str(string(s.Schema))
	w.optionalBool(s.StrictTools)
	w.optionalBool(s.ParallelCalls)
}

func (d *decoder) settings() canonical.Settings {
	d.tuple(settingsLen)
	s := canonical.Settings{Temperature: d.optionalNumber(), TopP: d.optionalNumber()}
	if d.int() != 0 {
		s.Stop = []string{}
	}
	for n := d.arrayLen(); n > 0 && !d.bad; n-- {
		s.Stop = append(s.Stop, d.copied())
	}
	s.Effort = d.copied()
	s.ThinkingBudget = d.int()
	if schema := d.str(); schema != "" {
		s.Schema = json.RawMessage(schema)
	}
	s.StrictTools = d.optionalBool()
	s.ParallelCalls = d.optionalBool()
	return s
}

func (w *writer) override(o *canonical.Override) {
	w.array(overrideLen)
	w.str(o.System)
	w.int(bit(o.Tools != nil))
	w.tools(NewTools(o.Tools))
	w.int(o.MaxTokens)
	w.settings(&o.Settings)
	w.int(bit(o.ForgetSettings))
}

func (d *decoder) override() *canonical.Override {
	d.tuple(overrideLen)
	o := &canonical.Override{System: d.copied()}
	if d.int() != 0 {
		o.Tools = []canonical.Tool{}
	}
	o.Tools = AppendTools(o.Tools, d.tools())
	o.MaxTokens = d.int()
	o.Settings = d.settings()
	o.ForgetSettings = d.int() != 0
	return o
}

// optionalNumber writes a number in decimal, and "" for nil.
func (w *writer) optionalNumber(n *float64) {
	if n == nil {
		w.str("")
		return
	}
	w.str(strconv.FormatFloat(*n, 'g', -1, 64))
}

func (d *decoder) optionalNumber() *float64 {
	text := d.str()
	if text == "" {
		return nil
	}
	n, err := strconv.ParseFloat(text, 64)
	if err != nil {
		d.fail()
	}
	return &n
}

// optionalBool writes 0 for nil, 1 for false and 2 for true.
func (w *writer) optionalBool(b *bool) {
	if b == nil {
		w.int(0)
		return
	}
	w.int(1 + bit(*b))
}

func (d *decoder) optionalBool() *bool {
	n := d.int()
	if n == 0 {
		return nil
	}
	return new(n == 2)
}
