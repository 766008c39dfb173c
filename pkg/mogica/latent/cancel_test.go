package latent_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mogica/mogica/pkg/mogica/latent"
)

// countdown is a context that cancels itself when it has been consulted a number of times.
type countdown struct {
	context.Context
	left   atomic.Int64
	cancel func()
}

func (c *countdown) Err() error {
	if c.left.Add(-1) < 0 {
		c.cancel()
	}
	return c.Context.Err()
}

func TestEveryFitSaysThatItWasCancelled(t *testing.T) {
	rng := random(1)
	square, tall, flat, broad := normals(rng, 610, 600), normals(rng, 30_000, 40), normals(rng, 300, 900), normals(rng, 1010, 1000)
	for name, fit := range map[string]func(context.Context) error{
		"PCA":      func(ctx context.Context) error { return errorOf(latent.FitPCA(ctx, square, latent.PCAOptions{})) },
		"wide PCA": func(ctx context.Context) error { return errorOf(latent.FitPCA(ctx, flat, latent.PCAOptions{})) },
		"pPCA":     func(ctx context.Context) error { return errorOf(latent.FitPPCA(ctx, square, latent.PPCAOptions{})) },
		"FA":       func(ctx context.Context) error { return errorOf(latent.FitFA(ctx, broad, latent.FAOptions{})) },
		"mixture": func(ctx context.Context) error {
			return errorOf(latent.FitGMM(ctx, tall, latent.GMMOptions{Components: 20}))
		},
		"selection": func(ctx context.Context) error { return errorOf(latent.FitGMM(ctx, tall, latent.GMMOptions{})) },
		"k-means": func(ctx context.Context) error {
			return errorOf(latent.FitKMeans(ctx, tall, latent.KMeansOptions{Components: 300}))
		},
	} {
		for _, calls := range []int64{0, 3, 20, 150} {
			inner, cancel := context.WithCancel(t.Context())
			ctx := &countdown{Context: inner, cancel: cancel}
			ctx.left.Store(calls)
			if err := fit(ctx); !errors.Is(err, context.Canceled) {
				t.Errorf("%s, cancelled after %d checks: the error is %v", name, calls, err)
			}
		}
	}
}

func TestASampleTooLargeForMemoryIsRefused(t *testing.T) {
	const n = 10_000_000_000
	g, f := exampleMixture(latent.Full, 0), must(latent.NewPPCA(nil, column(1, -1, 1), 0.1))
	for _, sample := range []func(){func() { g.Sample(n, 0) }, func() { g.SampleLabelled(n, 0) }, func() { f.Sample(n, 0) }} {
		func() {
			defer func() {
				if message := fmt.Sprint(recover()); !strings.Contains(message, "Rander") {
					t.Errorf("the panic is %s", message)
				}
			}()
			sample()
		}()
	}
}

// Beside a fill value, k-means ends with passes of its own, and these too must stop midway.
func TestKMeansOfFillValuesStopsWithinAPass(t *testing.T) {
	x := mapped(normals(random(1), 4000, 100), func(i, j int, v float64) float64 {
		if i%2 == 0 && j == 0 {
			return 1e20
		}
		return v
	})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	o := latent.KMeansOptions{Start: must(latent.NewKMeans(x.Slice(0, 500, 0, 100))), MaxIter: 1, Progress: func(latent.Progress) { cancel() }}
	if model, err := latent.FitKMeans(ctx, x, o); model != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("the fit went on to a model, with the error %v", err)
	}
}
