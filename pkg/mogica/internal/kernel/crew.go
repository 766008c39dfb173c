package kernel

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// crew is the goroutines that help the callers of [For].
//
// Waking a thread takes as long as a whole pass over a small data set, and a fit
// makes hundreds of passes in quick succession. So a helper that runs out of work
// stays awake for a moment, and ends if no other loop comes. All loops share the
// helpers, and there are fewer of them than cores, however many fits run at once.
type crew struct {
	mu      sync.Mutex
	open    []*loop // those with seats left, oldest first
	size    int     // helpers, less the callers that sleep and so leave a core free
	idle    int     // helpers that are in no loop
	invited atomic.Uint64
}

var helpers crew

// invite offers seats in l, and starts helpers for them while the crew is below limit.
func (c *crew) invite(l *loop, seats, limit int) {
	lock(&c.mu)
	l.seats, c.open = seats, append(c.open, l)
	missing := max(0, min(seats-c.idle, limit-c.size))
	c.size, c.idle = c.size+missing, c.idle+missing
	c.mu.Unlock()
	c.invited.Add(1)
	for range missing {
		go c.help()
	}
	if missing > 0 {
		// The scheduler holds the newest goroutine back for this core, and
		// sleeps before it lets another take it. This one takes that place.
		go func() {}()
	}
}

// withdraw ends the offer of l's seats.
func (c *crew) withdraw(l *loop) {
	lock(&c.mu)
	c.open = slices.DeleteFunc(c.open, func(other *loop) bool { return other == l })
	c.mu.Unlock()
}

// lend makes room for one more helper while a caller sleeps, until takeBack is called.
func (c *crew) lend() (takeBack func()) {
	resize := func(by int) {
		lock(&c.mu)
		c.size += by
		c.mu.Unlock()
	}
	resize(-1)
	return func() { resize(1) }
}

// help works in one loop after another, until it has waited for one in vain.
func (c *crew) help() {
	lock(&c.mu)
	for patient := true; patient || len(c.open) > 0; lock(&c.mu) {
		if len(c.open) == 0 {
			seen := c.invited.Load()
			c.mu.Unlock()
			patient = poll(func() bool { return c.invited.Load() != seen })
			continue
		}
		l := c.open[0]
		id := l.seats
		if l.seats--; l.seats == 0 {
			c.open = slices.Delete(c.open, 0, 1)
		}
		c.idle--
		c.mu.Unlock()
		l.work(id)
		lock(&c.mu)
		c.idle++
		patient = c.size < runtime.GOMAXPROCS(0)
		c.mu.Unlock()
	}
	c.size, c.idle = c.size-1, c.idle-1
	c.mu.Unlock()
}

// patience is how long a goroutine polls before it sleeps or ends: a few times
// what it costs to wake a thread.
const patience = 200 * time.Microsecond

// poll reports whether ready comes true within patience. It lets other goroutines
// run meanwhile. The rounds are counted too, because testing/synctest stops the clock.
func poll(ready func() bool) bool {
	if ready() {
		return true
	}
	start := time.Now()
	for round := 1; round < 1<<16 && time.Since(start) < patience; round++ {
		if ready() {
			return true
		}
		if round%256 == 0 {
			runtime.Gosched()
		}
	}
	return false
}

// lock takes a mutex that is only ever held briefly, if it can without sleeping.
func lock(mu *sync.Mutex) {
	if !poll(mu.TryLock) {
		mu.Lock()
	}
}
