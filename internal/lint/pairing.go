package lint

// pairer matches results with the calls that wait for them.
type pairer struct {
	*checker
	waiting   []*part // in order; some may have been answered since
	queues    map[pairKey][]*part
	answered  map[*part]bool
	hidden    bool // the provider holds turns that the body does not show
	answering bool // the calls' turn is over
}

// pairKey is a way to ask for a call: by its id, by its name, or, with neither, for the next.
type pairKey struct{ id, name string }

func checkPairing(c *checker) {
	p := &pairer{checker: c, answered: map[*part]bool{}, hidden: c.leansOnState()}
	for _, m := range c.messages {
		if c.pairing == nextMessages && m.role != toolRole {
			p.close()
		}
		for _, part := range m.parts {
			p.take(m, part)
		}
		if c.pairing == nextMessage && p.answering {
			p.close()
		}
	}
	p.close()
}

func (p *pairer) take(m *message, next *part) {
	if next.kind == resultPart {
		p.answering = true
		p.answer(next)
		return
	}
	if p.pairing != anyLater && next.kind != markerPart && (p.answering || m.role != assistant) {
		p.close()
	}
	if next.kind != callPart {
		return
	}
	if p.queues == nil {
		p.queues = map[pairKey][]*part{}
	}
	p.waiting = append(p.waiting, next)
	for _, key := range []pairKey{{id: next.id}, {name: next.name}, {}} {
		p.queues[key] = append(p.queues[key], next)
	}
}

func (p *pairer) answer(result *part) {
	key, label := pairKey{id: result.id}, result.id
	if result.byName && (result.name != "" || result.id == "") {
		key, label = pairKey{name: result.name}, result.name
	}
	_, called := p.queues[key]
	switch {
	case !result.byName && result.id == "":
		p.fail(p.orphanRule, result.node, "the result has no call id", "give it the id of its call")
	case p.pop(key):
	case called:
		p.fail(p.secondRule, result.node, "a second result for "+quote(label), "keep one result for each call")
	case result.byName && result.id != "" && p.pop(pairKey{id: result.id}):
		p.fail(p.argumentsRule, result.node, "the result is named "+quote(result.name)+", unlike its call", "give it the name of the tool that was called")
	case p.pairing != anyLater:
		p.fail(p.orphanRule, result.node, "the result for "+quote(label)+" answers no call in the turn before it", "move it to just after its call, or send it as user text")
	case !p.hidden:
		p.fail(p.orphanRule, result.node, "the output for "+quote(label)+" answers no earlier call", "move it to after its call, or send it as user text")
	}
}

// pop marks the first waiting call under a key as answered.
func (p *pairer) pop(key pairKey) bool {
	for len(p.queues[key]) > 0 {
		call := p.queues[key][0]
		if p.queues[key] = p.queues[key][1:]; !p.answered[call] {
			p.answered[call] = true
			return true
		}
	}
	return false
}

var unansweredCures = map[pairing]string{
	nextMessages: "put a tool message for each call directly after this message",
	nextTurn:     "put a result for each call at the start of the next user turn",
	nextMessage:  "put a result for each call at the start of the one next message",
	anyLater:     "add an output with its call_id",
}

// close reports the calls that still wait, as no later result can answer them.
func (p *pairer) close() {
	for _, call := range p.waiting {
		if !p.answered[call] {
			label := quote(call.name)
			if call.id != "" {
				label += " (" + quote(call.id) + ")"
			}
			p.fail(p.unansweredRule, call.node, "the call to "+label+" has no result where one must stand", unansweredCures[p.pairing])
		}
	}
	p.waiting, p.queues, p.answering = nil, nil, false
}

func (c *checker) leansOnState() bool {
	for _, m := range c.messages {
		if m.str("type") == "item_reference" {
			return true
		}
	}
	return !c.body.Get("previous_response_id").Empty() || !c.body.Get("conversation").Empty()
}
