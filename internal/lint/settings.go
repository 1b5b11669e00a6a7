package lint

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/models"
)

// settings say where a body has what the model's traits bear on. A nil node is one that the format lacks.
type settings struct {
	holders  []*node // the objects that hold temperature and its like
	limit    *node   // the most tokens to answer with
	effort   *node
	thinking *node // what set the mode
	mode     thinkingMode
}

// thinkingMode is what a request says of thinking.
type thinkingMode int

const (
	thinkingUnset thinkingMode = iota
	thinkingOff
	thinkingOn       // with no word on how much
	thinkingBudgeted // up to a number of tokens
	thinkingAdaptive // as much as the model sees fit
)

// find returns the setting with a name in snake case, or nil.
func (s *settings) find(name string) *node {
	for _, holder := range s.holders {
		if n := holder.field(camelCase(name)); !n.Missing() {
			return n
		}
	}
	return nil
}

// level returns the level of effort, or "" if none is asked for.
func (s *settings) level() string {
	if s.effort == nil {
		return ""
	}
	level := strings.ToLower(s.effort.Str())
	if strings.HasSuffix(level, "unspecified") { // Google's word for no value
		return ""
	}
	return level
}

// thinks reports whether the model is known to think in answer to this request.
func (c *checker) thinks() bool {
	switch {
	case c.model.Thinking.Always:
		return true
	case c.settings.mode != thinkingUnset:
		return c.settings.mode != thinkingOff
	case c.model.IsOpenAI() && c.settings.level() != "":
		return c.settings.level() != "none"
	}
	return c.model.Thinking.ByDefault || c.model.Roles.Reasoning.Unasked
}

// checkSampling looks at temperature and its like.
func checkSampling(c *checker) {
	takes := c.model.Settings
	for _, name := range takes.Refused {
		if n := c.settings.find(name); n != nil {
			c.report(c.refusal(), ruleSetting, n, c.theModel()+" takes no "+quote(name), "remove it")
		}
	}
	c.checkRanges(takes.Ranges, "")
	if c.thinks() {
		c.checkRanges(takes.WhileThinking, " while it thinks")
	}
	if topP := c.settings.find("top_p"); takes.OneSampler && topP != nil && c.settings.find("temperature") != nil {
		c.report(c.refusal(), ruleSetting, topP, c.theModel()+" takes a temperature or top_p, but not both", "remove one")
	}
}

func (c *checker) checkRanges(ranges []models.Range, when string) {
	for _, r := range ranges {
		n := c.settings.find(r.Setting)
		if n == nil || inRange(n.Value, r) {
			continue
		}
		var takes string
		switch {
		case r.Min == 0 && r.Max == 0:
			takes = "no " + quote(r.Setting)
		case r.Min == r.Max:
			takes = fmt.Sprintf("no %s but %v", quote(r.Setting), r.Min)
		default:
			takes = fmt.Sprintf("%s only from %v to %v", quote(r.Setting), r.Min, r.Max)
		}
		c.report(c.refusal(), ruleSetting, n, c.theModel()+" takes "+takes+when, "remove it")
	}
}

// inRange counts true as 1 and false as 0, and lets any other value pass that is no number.
func inRange(v *jsonx.Value, r models.Range) bool {
	var number float64
	switch {
	case v.Kind() == jsonx.Number:
		number, _ = strconv.ParseFloat(v.Str(), 64) // One that is too large comes back as infinity.
	case v.True():
		number = 1
	case v.Kind() != jsonx.Bool:
		return true
	}
	return r.Min <= number && number <= r.Max
}

// checkAnswerSchema only warns, as hosts and betas give schemas to models that their makers do not list.
func checkAnswerSchema(c *checker) {
	config := c.body.field("generationConfig")
	for _, schema := range []*node{
		c.body.get("output_config", "format", "schema"), c.body.get("outputConfig", "textFormat"),
		c.body.get("response_format", "json_schema"), c.body.get("text", "format", "schema"),
		config.field("responseJsonSchema"), config.field("responseSchema"),
	} {
		switch {
		case schema.Missing():
		case c.model.Settings.NoSchemas:
			c.warn(ruleSetting, schema, c.theModel()+" takes no schema for its answer", "remove it")
		case c.model.Settings.NoSchemaWithTools && !c.toolList.Empty():
			c.warn(ruleSetting, schema, c.theModel()+" takes no schema for its answer beside tools", "remove one")
		case c.model.Line == models.Claude && c.asksForCitations():
			c.warn(ruleSetting, schema, c.theModel()+" takes no schema for its answer beside citations", "remove one")
		}
	}
}

func (c *checker) asksForCitations() bool {
	for _, p := range c.everyPart {
		if p.Get("citations", "enabled").True() || p.Any("document", "searchResult").Get("citations", "enabled").True() {
			return true
		}
	}
	return false
}

func checkBedrockStops(c *checker) {
	if stops := c.settings.find("stop_sequences"); stops != nil && !stops.Empty() && c.model.Settings.NoStopsOnBedrock {
		c.fail(ruleSetting, stops, c.theModel()+" takes no stop sequences here", "remove them")
	}
}

func checkStops(c *checker) {
	stops := c.settings.find("stop_sequences")
	if stops == nil || c.model.Line != models.Claude {
		return
	}
	for _, stop := range stops.items() {
		if strings.TrimSpace(stop.Str()) == "" {
			c.report(c.refusal(), ruleSetting, stop, c.theModel()+" takes no stop sequence that is only white space", "remove it")
		}
	}
}

func checkThinking(c *checker) {
	traits := c.model.Thinking
	refuse := func(problem, cure string) {
		c.report(c.refusal(), ruleThinking, c.settings.thinking, c.theModel()+problem, cure)
	}
	switch mode := c.settings.mode; {
	case mode == thinkingOff && traits.Always:
		refuse(" cannot turn thinking off", "remove the setting")
	case mode == thinkingOff || mode == thinkingUnset:
	case traits.Never:
		refuse(" does not think", "remove the setting")
	case mode == thinkingBudgeted && traits.NoBudget:
		refuse(" takes no budget for thinking", `send {"type":"adaptive"}`)
	case mode == thinkingAdaptive && traits.NeedsBudget:
		refuse(" thinks only with a budget of tokens", "give it a budget instead")
	}
}

func checkEffort(c *checker) {
	traits := c.model.Thinking
	switch level := c.settings.level(); {
	case level == "":
	case traits.Never || traits.NoEffort:
		c.report(c.refusal(), ruleThinking, c.settings.effort, c.theModel()+" takes no level of effort", "remove it")
	case traits.Efforts != nil && !slices.Contains(traits.Efforts, level):
		// A level that no model is known to have may be newer than the table.
		certain := traits.NearestEffort(level) != "" && c.refusal() == failure
		c.report(failIf(certain), ruleThinking, c.settings.effort, c.theModel()+" has no level of effort "+quote(level), "use one of: "+set(traits.Efforts).String())
	}
}

// checkTokenLimit only warns, because hosts differ, and some lower a limit in place of refusing it.
func checkTokenLimit(c *checker) {
	limit := c.settings.limit
	if most := c.model.MaxOutput; limit != nil && most > 0 && limit.Int() > most {
		c.warn(ruleSetting, limit, fmt.Sprintf("%s answers with at most %d tokens", c.theModel(), most), "lower the limit")
	}
}
