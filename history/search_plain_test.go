package history_test

import (
	"errors"
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/errkind"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/store"
)

// A plainSearch decodes every turn, and folds every text. Search must give what it gives.
type plainSearch struct {
	store store.Store
	owner string // empty for all
}

// An outcome is all that a search gave.
type outcome struct {
	Hits []history.Hit
	Err  string
}

func outcomeOf(hits iter.Seq2[history.Hit, error]) (o outcome) {
	for hit, err := range hits {
		if err != nil {
			o.Err += err.Error()
			continue
		}
		o.Hits = append(o.Hits, hit)
	}
	return o
}

func (o *outcome) failWith(errs []error) {
	if err := errors.Join(errs...); err != nil {
		o.Err = err.Error()
	}
}

func (p plainSearch) history() *history.History {
	if p.owner == "" {
		return history.New(p.store)
	}
	return history.New(p.store).ForOwner(p.owner)
}

// unreadableOnly is for the error of one conversation, past which a search goes on.
func unreadableOnly(err error) error {
	if errkind.IsUnreadable(err) {
		return err
	}
	if err != nil && !errors.Is(err, history.ErrNotFound) {
		panic(err)
	}
	return nil
}

var everyTurn = history.TurnsOptions{All: true, SkipAttachments: true}

func (p plainSearch) search(text string) (o outcome) {
	h := p.history()
	var errs []error
	for id, err := range h.IDs(background, "") {
		for t, err := range h.Conversation(must(id, err)).Turns(background, everyTurn) {
			errs = append(errs, unreadableOnly(err))
			o.Hits = append(o.Hits, plainHits(id, t, text)...)
		}
	}
	o.failWith(errs)
	return o
}

func (p plainSearch) searchWith(opts history.SearchOptions) (o outcome) {
	var errs []error
	for _, id := range p.newestFirst() {
		hits, err := plainWords(p.history().Conversation(id), opts)
		o.Hits = append(o.Hits, hits...)
		errs = append(errs, unreadableOnly(err))
	}
	o.failWith(errs)
	return o
}

func (p plainSearch) newestFirst() (ids []string) {
	must(0, p.store.View(background, func(r store.Reader) error {
		return r.Scan(record.Under(record.ListPrefix(p.owner)), func(key, _ []byte) bool {
			ids = append(ids, record.IndexedID(key))
			return true
		})
	}))
	slices.Reverse(ids)
	return ids
}

func plainWords(c *history.Conversation, opts history.SearchOptions) (hits []history.Hit, _ error) {
	info, err := c.Info(background)
	if err != nil {
		return nil, err
	}
	found := map[int]history.Hit{} // by word
	isLast := func(t canonical.Turn) bool {
		if !opts.PerConversation {
			clear(found)
		}
		if t.Role == canonical.RoleSystem && !opts.System {
			return false
		}
		for i, word := range opts.Words {
			_, has := found[i]
			if all := plainHits(info.ID, t, word); !has && len(all) > 0 {
				found[i] = all[0]
			}
		}
		if len(found) < len(opts.Words) {
			return false
		}
		hits = append(hits, withInfo(found[0], info))
		return opts.PerConversation
	}
	if isLast(canonical.Turn{Blocks: []canonical.Block{canonical.Text(info.Title)}}) {
		return hits, nil
	}
	for t, err := range c.Turns(background, everyTurn) {
		if err != nil || isLast(t) {
			return hits, err
		}
	}
	return hits, nil
}

func withInfo(hit history.Hit, info history.Info) history.Hit {
	hit.Title = info.Title
	hit.Prompt = info.Prompt
	hit.Updated = info.Updated
	if hit.Seq == 0 {
		hit.Kind = ""
	}
	return hit
}

func plainHits(id string, t canonical.Turn, word string) (hits []history.Hit) {
	wanted := foldedRunes(word)
	for _, b := range t.Blocks {
		for _, text := range searchedTexts(b) {
			at := indexOfRunes(foldedRunes(text), wanted)
			if at < 0 {
				continue
			}
			runes := []rune(text)
			end := at + len(wanted)
			hits = append(hits, history.Hit{
				Conversation: id, Seq: t.Seq, Role: t.Role, Kind: b.Kind,
				Before: string(runes[max(at-40, 0):at]), Match: string(runes[at:end]), After: string(runes[end:min(end+40, len(runes))]),
			})
			break
		}
	}
	return hits
}

// searchedTexts returns the readings of a block, in the order in which they are tried.
func searchedTexts(b canonical.Block) []string {
	var text string
	switch b.Kind {
	case canonical.KindText, canonical.KindMedia:
		return []string{b.Text}
	case canonical.KindCall:
		text = b.Arguments
	case canonical.KindResult:
		text = b.Output()
	default:
		return nil
	}
	if strings.Contains(text, `\`) && jsonx.Valid(text) {
		return []string{text, jsonx.Unescape(text)}
	}
	return []string{text}
}

func foldedRunes(text string) []rune {
	runes := []rune(text)
	for i, r := range runes {
		runes[i] = unicode.ToLower(unicode.ToUpper(r))
	}
	return runes
}

func indexOfRunes(text, wanted []rune) int {
	for at := 0; at+len(wanted) <= len(text); at++ {
		if slices.Equal(text[at:at+len(wanted)], wanted) {
			return at
		}
	}
	return -1
}
