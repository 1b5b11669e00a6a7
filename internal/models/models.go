// Package models says what is known of a model. A refusal comes from a model, not from a
// format, so an export and lint read these traits beside the format's rules.
//
// Each topic has a file, with its traits and the source of each quirk. The zero value of a
// trait demands nothing, so a model that is wholly unknown gets the format's rules alone.
package models

import (
	"maps"
	"slices"
)

// Traits are what is known of one model. Its lists and maps are shared, and must not be changed.
type Traits struct {
	ID
	Known Known
	Facts

	Media    Media
	Tools    Tools
	Settings Settings
	Thinking Thinking
	Roles    Roles
	Charges  Charges
}

// Lookup returns the traits of a model, whatever prefix or date its host gives its name.
func Lookup(name string) Traits { return remembered(name).Traits }

// Vendor returns a word that the models of one maker share.
func Vendor(name string) string { return remembered(name).vendor() }

// Covers reports whether what is said of the model called general also holds for name. That is so if both
// are one model, and general has no host's prefix, date or tag that would single out one way to reach it.
func Covers(general, name string) bool {
	g := remembered(general)
	return g.isGeneral && g.key == remembered(name).key
}

// Override returns what an app's overrides say of a name, which is zero if they say nothing.
func Override[M any](overrides map[string]M, name string) M {
	if override, ok := overrides[name]; ok {
		return override
	}
	// Of several spellings the least counts, so that the order of the map does not.
	found := ""
	for key := range overrides {
		if Covers(key, name) && (found == "" || key < found) {
			found = key
		}
	}
	if found == "" {
		var none M
		return none
	}
	return overrides[found]
}

// Overlay returns prices with the overriding ones in their place. It changes neither, and may return the first.
func Overlay(prices, overriding map[string]float64) map[string]float64 {
	if len(overriding) == 0 {
		return prices
	}
	all := map[string]float64{}
	maps.Copy(all, prices)
	maps.Copy(all, overriding)
	return all
}

// A Table looks models up with an app's overrides. The nil one has none.
type Table func(name string) Traits

// Lookup returns the traits of a model.
func (t Table) Lookup(name string) Traits {
	if t == nil {
		return Lookup(name)
	}
	return t(name)
}

// Vendor returns a word that the models of one maker share.
func (t Table) Vendor(name string) string {
	if t == nil {
		return Vendor(name)
	}
	return t(name).vendor()
}

// IsClaude reports whether a model is one of Anthropic's, on any host.
func (t Table) IsClaude(name string) bool { return t.Vendor(name) == string(Claude) }

func traitsOf(id ID) Traits {
	t := Traits{
		ID:       id,
		Known:    knownOf(id),
		Facts:    factsOf(id),
		Media:    mediaOf(id),
		Tools:    toolsOf(id),
		Settings: settingsOf(id),
		Thinking: thinkingOf(id),
		Roles:    rolesOf(id),
		Charges:  chargesOf(id),
	}
	t.addFacts()
	return t
}

// addFacts adds what the table knows of one model to what the topics say of its line.
func (t *Traits) addFacts() {
	if t.TextOnly {
		t.Media.NoImages = true
		t.Media.NoVideo = true
	}
	if t.NoReasoning {
		t.Thinking.Never = true
	}
	// The hosts of an open model take more levels than its maker lists, and map them.
	if t.Efforts != nil && t.Line.IsClosed() {
		t.Thinking.Efforts = t.Efforts
		if t.IsOpenAI() { // There the level is the only switch.
			t.Thinking.Always = !slices.Contains(t.Efforts, "none")
		}
	}
}
