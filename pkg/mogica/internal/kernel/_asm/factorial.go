package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
)

func init() {
	register("factorial", "addSource", "(y, terms, weights, logProb, product []float64)", addSource)
}

// addSource follows addSourceGo, four vectors at a time. The state of the running
// softmax is on the stack, which leaves the registers to Exp.
func addSource(g *Gen) {
	const vectors = 4
	y, weights, logProb, product := g.Ptr("y"), g.Ptr("weights"), g.Ptr("logProb"), g.Ptr("product")
	g.Attributes(0) // the frame is too large to skip the stack check
	size := vectors * g.Bytes
	stack := g.Cursor(g.AllocLocal(4*size + 64).Offset(63))
	g.ANDQ(Imm(-64), stack.Base)
	top, sum, pull, gap := stack, stack.Offset(size), stack.Offset(2*size), stack.Offset(3*size)

	g.Repeat(width/(vectors*g.Lanes), func() {
		term, left := g.Ptr("terms"), g.Len("terms")
		own := func(at int) (offset, own Vec) {
			offset = g.Sub(g.Broadcast(term), y.Offset(at))
			return offset, g.Mul(offset, g.Broadcast(term.Offset(8)))
		}
		logit := func(at int) (l, pull Vec) {
			offset, pull := own(at)
			l = g.Broadcast(term.Offset(16))
			g.SubProduct(l, g.Mul(offset, g.Const(0.5)), pull)
			return l, pull
		}
		for at := 0; at < size; at += g.Bytes {
			l, p := logit(at)
			g.Put(top.Offset(at), l)
			g.Put(pull.Offset(at), p)
			g.Put(sum.Offset(at), g.Const(1))
		}
		g.SUBQ(Imm(3), left)
		g.Loop(left, 3, func() {
			g.Advance(24, term)
			es := g.Exp(times(vectors, func(i int) Vec {
				at := i * g.Bytes
				l, _ := logit(at)
				d := g.Sub(l, top.Offset(at))
				g.Put(gap.Offset(at), d)
				g.Put(top.Offset(at), g.Max(l, top.Offset(at)))
				return g.Binary(g.VORPD, d, g.Const(math.Copysign(0, -1)))
			})...)
			for i, e := range es {
				at := i * g.Bytes
				_, p := own(at)
				mergeTerm(g, sum.Offset(at), pull.Offset(at), gap.Offset(at), e, p)
			}
		})
		for at := 0; at < size; at += g.Bytes {
			s := g.Get(sum.Offset(at))
			g.Put(y.Offset(at), g.Div(g.Mul(g.Get(pull.Offset(at)), weights.Offset(at)), s))
			g.Put(product.Offset(at), g.Mul(s, product.Offset(at)))
			g.Put(logProb.Offset(at), g.Add(g.Get(top.Offset(at)), logProb.Offset(at)))
		}
		g.Advance(size, y, weights, logProb, product)
	})
}

// mergeTerm scales by e whichever is smaller, the new term or the old sums, and adds them.
func mergeTerm(g *Gen, sum, pull, gap operand.Mem, e, own Vec) {
	zero, one := g.Zero(), g.Const(1)
	old, added := g.Select(zero, Less, gap, e, one), g.Select(zero, Less, gap, one, e)
	p := g.Mul(own, added)
	g.AddProduct(p, old, pull)
	g.AddProduct(added, old, sum)
	g.Put(pull, p)
	g.Put(sum, added)
}
