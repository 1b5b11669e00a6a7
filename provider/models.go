package provider

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/histstore/histstore/internal/models"
)

// Models adds to the built-in table of models, or corrects it. Its keys are the names that
// requests are made with. A key with no host's prefix, date or tag also stands for the other
// spellings of its model, unless they have keys of their own.
type Models map[string]Model

// Model is what is known of a model. In [Models], a field that is zero or nil keeps what the table says.
type Model struct {
	// Like is a model of the built-in table that this one is, such as the one behind an Azure
	// deployment, a Bedrock profile or a local alias. It lends all its traits, and its maker.
	Like string `json:"like,omitzero"`
	// Known is set by [Models.Lookup], and means nothing in [Models].
	Known Known `json:"known,omitzero"`

	Window    int    `json:"window,omitzero"`     // in tokens, the answer included
	MaxOutput int    `json:"max_output,omitzero"` // in tokens
	Price     *Price `json:"price,omitzero"`
	// TierFactors multiply the prices of tokens, by tier of service in lower case, as in {"flex": 0.5}.
	// The factor of "standard" is 1 unless it is given. They add to the table's.
	TierFactors map[string]float64 `json:"tier_factors,omitempty"`
	// CallPrices are in US dollars for a thousand calls of a tool that the provider runs,
	// as in {"web_search": 10}. They add to the table's.
	CallPrices map[string]float64 `json:"call_prices,omitempty"`

	Images        *bool `json:"images,omitzero"`          // whether it takes them
	MaxImages     int   `json:"max_images,omitzero"`      // in a request
	MaxImageBytes int   `json:"max_image_bytes,omitzero"` // of one, in base64
	MaxImageSide  int   `json:"max_image_side,omitzero"`  // in pixels

	Reasoning    *bool `json:"reasoning,omitzero"`     // whether it takes the settings for that
	ForcedChoice *bool `json:"forced_choice,omitzero"` // whether a call can be demanded of it
	// RefusedSettings are named in snake case, as in top_p, whatever a format calls them.
	// The list replaces the table's, so an empty one refuses none.
	RefusedSettings []string `json:"refused_settings,omitzero"`

	FinalAnswer *bool `json:"final_answer,omitzero"` // whether a request can end with an assistant message
	LaterSystem *bool `json:"later_system,omitzero"` // whether a system message can follow other messages
	Alternate   *bool `json:"alternate,omitzero"`    // whether user and assistant must take turns
}

// Known says how well the built-in table knows a model.
type Known string

// The degrees to which a model is known.
const (
	KnownExactly  Known = "exactly"    // it has a row in the table
	KnownByLine   Known = "by-line"    // its name gives a series, such as Qwen, whose rules it gets, but no price
	KnownNotAtAll Known = "not-at-all" // it gets only its format's rules
)

// Price is in US dollars for a million tokens.
type Price struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cache_read,omitzero"`  // zero means the same as Input
	CacheWrite float64 `json:"cache_write,omitzero"` // likewise
	Date       string  `json:"date,omitzero"`        // the day that it was listed
	// CacheWriteHour is for a write that is kept for an hour or more. Zero means the multiple
	// of Input that the model's maker charges, if that is known.
	CacheWriteHour float64 `json:"cache_write_1h,omitzero"`
}

// Lookup returns what is known of a model. With nil Models, that is what the built-in table says.
// The result can be put in Models under any name, which then is the same model.
func (m Models) Lookup(name string) Model {
	override := m.find(name)
	traits := m.traits(name)
	model := describe(&traits)
	if traits.Known != models.Unknown {
		model.Like = cmp.Or(override.Like, name)
	}
	if override.Price != nil {
		model.Price = new(*override.Price)
	}
	model.TierFactors = models.Overlay(model.TierFactors, override.TierFactors)
	model.CallPrices = models.Overlay(model.CallPrices, override.CallPrices)
	return model
}

// table returns m as the pipeline and lint read it.
func (m Models) table() models.Table {
	if len(m) == 0 {
		return nil
	}
	return m.traits
}

func (m Models) traits(name string) models.Traits {
	override := m.find(name)
	traits := models.Lookup(cmp.Or(override.Like, name))
	override.apply(&traits)
	return traits
}

// find returns the override for a name, which is zero if there is none.
func (m Models) find(name string) Model { return models.Override(m, name) }

// check returns an error if the override for a name makes no sense.
func (m Models) check(name string) error {
	if len(m) == 0 {
		return nil
	}
	if err := m.find(name).check(); err != nil {
		return fmt.Errorf("model %q: %w", name, err)
	}
	return nil
}

var settingName = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)

func (m Model) check() error {
	if m.Like != "" && models.Lookup(m.Like).Known == models.Unknown {
		return fmt.Errorf("it is like %q, which is not in the built-in table", m.Like)
	}
	if min(m.Window, m.MaxOutput, m.MaxImages, m.MaxImageBytes, m.MaxImageSide) < 0 {
		return errors.New("a limit cannot be negative")
	}
	if slices.ContainsFunc(m.amounts(), func(amount float64) bool { return amount < 0 }) {
		return errors.New("a price cannot be negative")
	}
	for _, tier := range slices.Sorted(maps.Keys(m.TierFactors)) {
		if name := models.TierName(tier); name != tier {
			return fmt.Errorf("the tier %q is called %q here", tier, name)
		}
	}
	for _, setting := range m.RefusedSettings {
		if !settingName.MatchString(setting) {
			return fmt.Errorf("%q is not the name of a setting in snake case, such as top_p", setting)
		}
	}
	return nil
}

// amounts returns every price and factor of an override.
func (m Model) amounts() []float64 {
	amounts := slices.Collect(maps.Values(m.TierFactors))
	amounts = slices.AppendSeq(amounts, maps.Values(m.CallPrices))
	if p := m.Price; p != nil {
		amounts = append(amounts, p.Input, p.Output, p.CacheRead, p.CacheWrite, p.CacheWriteHour)
	}
	return amounts
}

// apply changes traits as an override says. It leaves the prices, which no export needs.
func (m Model) apply(t *models.Traits) {
	t.Window = cmp.Or(m.Window, t.Window)
	t.MaxOutput = cmp.Or(m.MaxOutput, t.MaxOutput)
	t.Media.MaxImages = cmp.Or(m.MaxImages, t.Media.MaxImages)
	t.Media.MaxImageBytes = cmp.Or(m.MaxImageBytes, t.Media.MaxImageBytes)
	t.Media.MaxSide = cmp.Or(m.MaxImageSide, t.Media.MaxSide)
	if m.RefusedSettings != nil {
		t.Settings.Refused = m.RefusedSettings
	}
	if m.Images != nil {
		t.Media.NoImages = !*m.Images
	}
	if m.ForcedChoice != nil {
		t.Tools.NoForcedChoice = !*m.ForcedChoice
	}
	if m.FinalAnswer != nil {
		t.Roles.NoFinalAnswer = !*m.FinalAnswer
	}
	if m.Alternate != nil {
		t.Roles.Template.Alternate = *m.Alternate
	}
	// Each of these stands for several traits, which keep their detail if it only says what they do.
	if m.Reasoning != nil && *m.Reasoning == t.Thinking.Never {
		t.Thinking = models.Thinking{Never: !*m.Reasoning}
	}
	if m.LaterSystem != nil && *m.LaterSystem != takesLaterSystem(t) {
		t.Roles.NoLaterSystem = !*m.LaterSystem
		t.Roles.Template.OneSystem = !*m.LaterSystem
	}
}

func takesLaterSystem(t *models.Traits) bool {
	return !t.Roles.NoLaterSystem && !t.Roles.Template.OneSystem
}

// describe is the reverse of apply.
func describe(t *models.Traits) Model {
	m := Model{
		Known:           [...]Known{models.Unknown: KnownNotAtAll, models.ByLine: KnownByLine, models.Exactly: KnownExactly}[t.Known],
		Window:          t.Window,
		MaxOutput:       t.MaxOutput,
		TierFactors:     maps.Clone(t.Charges.Tiers),
		CallPrices:      maps.Clone(t.Charges.Calls),
		Images:          new(!t.Media.NoImages),
		MaxImages:       t.Media.MaxImages,
		MaxImageBytes:   t.Media.MaxImageBytes,
		MaxImageSide:    t.Media.MaxSide,
		Reasoning:       new(!t.Thinking.Never),
		ForcedChoice:    new(!t.Tools.NoForcedChoice),
		RefusedSettings: slices.Clone(t.Settings.Refused),
		FinalAnswer:     new(!t.Roles.NoFinalAnswer),
		LaterSystem:     new(takesLaterSystem(t)),
		Alternate:       new(t.Roles.Template.Alternate),
	}
	if p := t.Price; p != nil {
		m.Price = &Price{Input: p.Input, Output: p.Output, CacheRead: p.CacheRead, CacheWrite: p.CacheWrite, Date: models.PriceDate}
		m.Price.CacheWriteHour = p.Input * t.Charges.LongCacheWrite
	}
	return m
}
