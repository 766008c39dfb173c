package viz

import (
	"fmt"
	"sync"
	"time"

	"github.com/janpfeifer/gonb/gonbui"
	"github.com/mogica/mogica/pkg/mogica"
)

// Progress returns a callback for the Progress field of any fit's options. In a
// notebook it shows a bar with the fit's stage, iteration and score. The bar
// appears only once the fit has run for a moment, and goes when the cell next
// shows a figure, table or claim.
func Progress(label string) func(mogica.Progress) {
	b := newBar()
	return func(p mogica.Progress) {
		b.update("", func() string {
			return fmt.Sprintf("%s: %s, iteration %d, score %s", label, p.Stage, p.Iteration, number(p.Score))
		})
	}
}

// Steps returns a function to call after each of total steps of a loop, from
// any goroutine. It shows a bar like that of [Progress], which fills up.
func Steps(label string, total int) (step func()) {
	b, done := newBar(), 0
	var mu sync.Mutex
	return func() {
		mu.Lock()
		defer mu.Unlock()
		if done++; done >= total {
			clearBars()
			return
		}
		b.update(fmt.Sprintf(` value="%d" max="%d"`, done, total), func() string {
			return fmt.Sprintf("%s: %d of %d", label, done, total)
		})
	}
}

const barInterval = 300 * time.Millisecond

type bar struct {
	id   string
	last time.Time
}

// onScreen holds the bars that the notebook shows now.
var onScreen = struct {
	sync.Mutex
	bars map[*bar]bool
}{bars: map[*bar]bool{}}

func newBar() *bar { return &bar{id: gonbui.UniqueId(), last: time.Now()} }

func (b *bar) update(attributes string, text func() string) {
	onScreen.Lock()
	defer onScreen.Unlock()
	if !gonbui.IsNotebook || time.Since(b.last) < barInterval {
		return
	}
	b.last, onScreen.bars[b] = time.Now(), true
	send(b.id, text(), "text/html", fmt.Sprintf("<progress%s></progress> <small>%s</small>", attributes, escape(text())))
}

func clearBars() {
	onScreen.Lock()
	defer onScreen.Unlock()
	for b := range onScreen.bars {
		send(b.id, "", "text/html", "")
		gonbui.Sync()
	}
	clear(onScreen.bars)
}
