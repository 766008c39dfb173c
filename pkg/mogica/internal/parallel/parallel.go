package parallel

import (
	"context"
	"math/bits"
	"runtime"
	"sync"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"
)

// Job describes a parallel loop.
type Job struct {
	// Cost is roughly the number of vectorised multiply-adds for one item; count
	// scalar work ten times. It decides how the items are cut into runs.
	Cost int
	// Scratch is the length of each worker's scratch memory.
	Scratch int
	// Sum, which may be nil, is overwritten with all that the body adds to Worker.Sum.
	Sum []float64
	// Reserved is the length of more scratch memory, for a loop that wraps the body.
	Reserved int
}

// Worker is the state of one goroutine in a parallel loop.
type Worker struct {
	ID       int       // below GOMAXPROCS, and unique within the loop
	Scratch  []float64 // aligned for blocks; starts with arbitrary contents
	Sum      []float64 // as long as Job.Sum; only add to it
	Reserved []float64 // as long as Job.Reserved

	memory []float64
}

const (
	// A run costs at least minRunCost, which repays handing it to another core,
	// and no more than maxRunCost, so that cancellation is noticed soon.
	minRunCost = 1 << 19
	maxRunCost = 1 << 26
	// Between those bounds, a loop has this many runs.
	targetRuns = 128
	// sumCost is the least work in a run for each value that it must merge.
	sumCost = 256
	longSum = 1 << 12
)

// For calls body on runs [lo, hi) that cover [0, n), in parallel unless the work
// is small. The runs depend only on n and the job, and their sums are added in
// order, so the result has the same bits for any number of workers.
// The only error is that of ctx, which is checked before each run.
func For(ctx context.Context, n int, job Job, body func(w *Worker, lo, hi int)) error {
	clear(job.Sum)
	if err := ctx.Err(); err != nil || n == 0 {
		return err
	}
	runs := job.runs(n)
	if runs == 1 {
		w := newWorker(0, job)
		w.Sum = job.Sum
		body(w, 0, n)
		w.Release()
		return nil
	}
	procs := runtime.GOMAXPROCS(0)
	workers := min(runs, procs)
	l := &loop{ctx: ctx, job: job, body: body, n: n, runs: runs, done: make([]*partial, 4*workers)}
	l.changed.L = &l.mu
	if workers > 1 {
		helpers.invite(l, workers-1, procs-1)
	}
	l.work(0)
	if workers > 1 {
		helpers.withdraw(l)
	}
	return l.wait()
}

// Both calls first and second, at the same time if a core is free.
func Both(first, second func()) {
	_ = For(context.Background(), 2, Job{Cost: maxRunCost}, func(_ *Worker, lo, _ int) { // cannot be cancelled
		[]func(){first, second}[lo]()
	})
}

// runs returns the number of runs for n items.
func (j Job) runs(n int) int {
	total := float64(n) * float64(max(j.Cost, 1))
	cost := max(min(total/targetRuns, maxRunCost), minRunCost, sumCost*float64(len(j.Sum)))
	runs := int(max(1, min(total/cost, float64(n))))
	// Long sums are slow to pass between cores, so they get few runs, in a number that shares out evenly.
	if cheap := int(total / (16 * sumCost * float64(len(j.Sum)+1))); len(j.Sum) >= longSum && runs > cheap {
		runs = 1 << (bits.Len(uint(min(runs, max(cheap, 4)))) - 1)
	}
	return runs
}

// loop hands out runs and merges their sums in order.
type loop struct {
	ctx     context.Context
	job     Job
	body    func(w *Worker, lo, hi int)
	n, runs int
	seats   int // for further helpers; guarded by their lock

	mu      sync.Mutex
	changed sync.Cond
	started int
	merged  atomic.Int64 // changes only under the lock
	done    []*partial   // a ring of the sums that wait for earlier ones
	err     error
}

// work does runs until none is left to start.
func (l *loop) work(id int) {
	lock(&l.mu)
	run, ok := l.take()
	l.mu.Unlock()
	if !ok {
		return
	}
	w := newWorker(id, l.job)
	for ok {
		sum := newPartial(len(l.job.Sum))
		w.Sum = sum.values
		l.body(w, run*l.n/l.runs, (run+1)*l.n/l.runs)
		lock(&l.mu)
		l.merge(run, sum)
		run, ok = l.take()
		l.mu.Unlock()
	}
	w.Release()
}

// take returns the next run, if there is one. The lock must be held.
func (l *loop) take() (run int, ok bool) {
	for l.started < l.runs && l.started-int(l.merged.Load()) == len(l.done) {
		l.changed.Wait()
	}
	if l.started == l.runs || l.err != nil {
		return 0, false
	}
	if err := l.ctx.Err(); err != nil {
		l.err = err
		return 0, false
	}
	l.started++
	return l.started - 1, true
}

// merge adds a run's sum to the job's once its turn has come. The lock must be held.
func (l *loop) merge(run int, sum *partial) {
	if len(l.job.Sum) == 0 {
		// Without sums there is no order to keep, and a long run holds up no other.
		run = int(l.merged.Load())
	}
	l.done[run%len(l.done)] = sum
	for {
		next := &l.done[int(l.merged.Load())%len(l.done)]
		if *next == nil {
			break
		}
		floats.Add(l.job.Sum, (*next).values)
		partialPool.Put(*next)
		*next = nil
		l.merged.Add(1)
	}
	l.changed.Broadcast()
}

// wait returns once every run that was started is merged. It does not wait for
// helpers that came too late to take one. It follows work, after which no run starts.
func (l *loop) wait() error {
	finished := func() bool { return int(l.merged.Load()) == l.started }
	if !poll(finished) {
		defer helpers.lend()()
		l.mu.Lock()
		defer l.mu.Unlock()
		for !finished() {
			l.changed.Wait()
		}
	}
	return l.err
}

var workerPool = sync.Pool{New: func() any { return new(Worker) }}

func newWorker(id int, job Job) *Worker {
	w := workerPool.Get().(*Worker)
	size := job.Reserved + job.Scratch
	if len(w.memory) < size {
		w.memory = aligned(size)
	}
	w.ID, w.Reserved, w.Scratch = id, w.memory[:job.Reserved], w.memory[job.Reserved:size:size]
	return w
}

// Borrow returns a worker with n values of scratch memory, for work outside a loop.
func Borrow(n int) *Worker { return newWorker(0, Job{Scratch: n}) }

// Release hands a worker's memory back.
func (w *Worker) Release() {
	w.Sum = nil
	workerPool.Put(w)
}

// partial is the sum of one run.
type partial struct{ values []float64 }

var partialPool = sync.Pool{New: func() any { return new(partial) }}

func newPartial(n int) *partial {
	p := partialPool.Get().(*partial)
	if cap(p.values) < n {
		// This keeps other workers' sums off its cache lines.
		p.values = aligned(n)
	}
	p.values = p.values[:n]
	clear(p.values)
	return p
}

// aligned returns at least n zeros, in a multiple of 1 KiB. Go aligns such an allocation to a cache line.
func aligned(n int) []float64 { return make([]float64, (n+127)&^127) }
