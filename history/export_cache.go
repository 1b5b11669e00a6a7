package history

import (
	"container/list"
	"sync"
	"time"

	"github.com/histstore/histstore/provider"
)

const (
	defaultCacheLimit = 32 << 20

	// cacheLife is how long an entry outlasts its last use. It bounds how long text
	// stays in memory after another process has redacted or deleted it.
	cacheLife = 5 * time.Minute
)

// SetExportCache bounds the memory in which exports keep what they have encoded, so that the next export of a
// conversation encodes only what is new. The default is 32 MiB, for all handles on the database, and zero turns
// the cache off. It changes no export's bytes.
//
// What is redacted or deleted through h leaves the cache before that call returns. If another process does it,
// no later export has the text, and it leaves the cache at the conversation's next export or ten minutes after its last.
func (h *History) SetExportCache(bytes int) { h.exports.setLimit(max(bytes, 0)) }

// An exportCache holds an entry for each conversation and format that was exported lately.
// An export takes its entry out, so that it has it to itself, and puts it back.
type exportCache struct {
	mu       sync.Mutex
	limit    int
	size     int
	entries  map[string]map[provider.Format]*list.Element // by conversation
	byUse    list.List                                    // of *cacheEntry, the most recently used first
	erasures int                                          // how often something has been forgotten
	sweeping bool                                         // a timer is running
}

func (c *exportCache) setLimit(limit int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.limit = limit
	c.evict()
}

// A cacheTicket is what an export knows of the cache from before it read anything.
type cacheTicket struct {
	cache    *exportCache
	limit    int
	erasures int
}

// ticket returns nil if the cache is off.
func (c *exportCache) ticket() *cacheTicket {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.limit == 0 {
		return nil
	}
	return &cacheTicket{cache: c, limit: c.limit, erasures: c.erasures}
}

// take removes an entry and returns it, or nil.
func (t *cacheTicket) take(conversation string, format provider.Format) *cacheEntry {
	c := t.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	element := c.entries[conversation][format]
	if element == nil {
		return nil
	}
	c.remove(element)
	return entryOf(element)
}

// put keeps an entry, unless something was forgotten during its export, which may have read just that.
func (t *cacheTicket) put(e *cacheEntry) {
	c := t.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.erasures != t.erasures {
		return
	}
	if other := c.entries[e.conversation][e.format]; other != nil {
		c.remove(other)
	}
	if c.entries == nil {
		c.entries = map[string]map[provider.Format]*list.Element{}
	}
	if c.entries[e.conversation] == nil {
		c.entries[e.conversation] = map[provider.Format]*list.Element{}
	}
	e.used = time.Now()
	c.entries[e.conversation][e.format] = c.byUse.PushFront(e)
	c.size += e.size()
	c.evict()
	c.startSweeping()
}

// forget drops all that is kept of some conversations.
func (c *exportCache) forget(conversations ...string) {
	if len(conversations) == 0 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erasures++
	for _, id := range conversations {
		for _, element := range c.entries[id] {
			c.remove(element)
		}
	}
}

// noEpoch is an epoch that no entry has.
const noEpoch = 0

// dropOutdated drops a conversation's entries from any other epoch, as another process may have redacted it.
func (c *exportCache) dropOutdated(conversation string, epoch uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, element := range c.entries[conversation] {
		if entryOf(element).basis.epoch != epoch {
			c.remove(element)
		}
	}
}

func entryOf(element *list.Element) *cacheEntry { return element.Value.(*cacheEntry) }

func (c *exportCache) remove(element *list.Element) {
	e := entryOf(element)
	c.byUse.Remove(element)
	c.size -= e.size()
	delete(c.entries[e.conversation], e.format)
	if len(c.entries[e.conversation]) == 0 {
		delete(c.entries, e.conversation)
	}
}

func (c *exportCache) evict() {
	for c.size > c.limit {
		c.remove(c.byUse.Back())
	}
}

// startSweeping keeps a timer running while there are entries.
func (c *exportCache) startSweeping() {
	if !c.sweeping && c.byUse.Len() > 0 {
		c.sweeping = true
		time.AfterFunc(cacheLife, c.sweep)
	}
}

func (c *exportCache) sweep() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.byUse.Len() > 0 && time.Since(entryOf(c.byUse.Back()).used) >= cacheLife {
		c.remove(c.byUse.Back())
	}
	c.sweeping = false
	c.startSweeping()
}
