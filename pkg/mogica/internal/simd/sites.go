package simd

import "math"

// This file holds the loops of expectation propagation, in which every lane
// has its own Gaussian stand-in, or site, for the prior of each source.

// The rows that Blur writes. Component k adds the rows BlurRows+2k, its
// precision 1/(ν_k+τ), and BlurRows+2k+1, its term of BlurTotal.
const (
	BlurSlope     = iota // ∂ ln Z/∂μ
	BlurCurvature        // −∂² ln Z/∂μ²
	BlurTop              // √(2π)·Z is exp(top)·total
	BlurTotal
	BlurRows
)

// Blur describes Z = Σ_k w_k N(μ; μ_k, ν_k+τ), a mixture seen through noise of
// variance τ, for the rows mu and tau. The components are triples (ln w_k, μ_k, ν_k).
func Blur(dst, mu, tau, components []float64) {
	blur(dst[:(BlurRows+len(components)/3*2)*Width], mu[:Width], tau[:Width], components)
}

func blurGo(dst, muRow, tauRow, components []float64) {
	mu, tau := LanesOf(muRow, 0), LanesOf(tauRow, 0)
	slope, curvature := LanesOf(dst, BlurSlope), LanesOf(dst, BlurCurvature)
	top, total := LanesOf(dst, BlurTop), LanesOf(dst, BlurTotal)
	// Go's min takes fewer instructions than its max, so the top is first found as a negative.
	*slope, *curvature, *total = Lanes{}, Lanes{}, Lanes{}
	fill(top, math.MaxFloat64)
	for k := range len(components) / 3 {
		logWeight, mean, variance := components[3*k], components[3*k+1], components[3*k+2]
		precision, term := LanesOf(dst, BlurRows+2*k), LanesOf(dst, BlurRows+2*k+1)
		for t := range term {
			p, d := 1/(variance+tau[t]), mean-mu[t]
			cost := 0.5*d*d*p - logWeight
			precision[t], term[t], top[t] = p, -cost, min(top[t], cost)
		}
	}
	for t, least := range top {
		top[t] = -least
	}
	for k := range len(components) / 3 {
		mean := components[3*k+1]
		precision, term := LanesOf(dst, BlurRows+2*k), LanesOf(dst, BlurRows+2*k+1)
		ExpRelative(term, top)
		for t, p := range precision {
			share, pull := term[t]*math.Sqrt(p), (mean-mu[t])*p
			term[t] = share
			total[t] += share
			slope[t] += share * pull
			curvature[t] += share * (p - pull*pull)
		}
	}
	for t := range total {
		scale := 1 / total[t]
		slope[t] *= scale
		curvature[t] = curvature[t]*scale + slope[t]*slope[t]
	}
}

// Cavity takes the sites N(mean, variance) out of a Gaussian posterior, leaving
// what the data say about each source. It replaces the block g = AᵀR⁻¹(x − A·mean)
// by the cavities' means, and the block q = diag(AᵀR⁻¹A) by their variances.
func Cavity(g, q, mean, variance []float64) {
	cavity(g, q[:len(g)], mean[:len(g)], variance[:len(g)])
}

// leastQ stands in for the q of a source that does not reach the data at all.
const leastQ = 1e-100

func cavityGo(g, q, mean, variance []float64) {
	q, mean, variance = q[:len(g)], mean[:len(g)], variance[:len(g)]
	for t, v := range q {
		// The bounds are seldom reached, so branches beat max.
		if v < leastQ {
			v = leastQ
		}
		spread := 1 / v
		if g[t], q[t] = mean[t]+g[t]*spread, spread-variance[t]; spread < variance[t] {
			q[t] = 0
		}
	}
}

// MatchPrecision sets the row dst to the site precision that gives the
// posterior the variance of the blurred prior with that curvature, or to floor
// if that is larger.
func MatchPrecision(dst, curvature, tau []float64, floor float64) {
	matchPrecision(dst[:Width], curvature[:Width], tau[:Width], floor)
}

// leastShrink bounds the ratio of a posterior variance to the cavity's.
const leastShrink = 1e-9

func matchPrecisionGo(dst, curvature, tau []float64, floor float64) {
	for t := range dst {
		dst[t] = max(curvature[t]/max(1-tau[t]*curvature[t], leastShrink), floor)
	}
}

// MoveSite moves a row of sites N(mean, variance) the given part of the way, in
// natural parameters, to the sites of that precision which give the posterior
// the mean mu + tau·slope.
func MoveSite(mean, variance, precision, mu, tau, slope []float64, part float64) {
	moveSite(mean[:Width], variance[:Width], precision[:Width], mu[:Width], tau[:Width], slope[:Width], part)
}

func moveSiteGo(mean, variance, precision, mu, tau, slope []float64, part float64) {
	mean, variance, precision, mu, tau, slope = mean[:Width], variance[:Width], precision[:Width], mu[:Width], tau[:Width], slope[:Width]
	for t := range mean {
		step := part * variance[t]
		pull := slope[t] + precision[t]*(mu[t]+tau[t]*slope[t])
		scale := 1 / (1 - part + step*precision[t])
		mean[t] = ((1-part)*mean[t] + step*pull) * scale
		variance[t] *= scale
	}
}

// LaneDot sets the row dst to the sum over i of row i of a times row i of b,
// lane by lane. The blocks may be empty, and dst may be one of their rows.
func LaneDot(dst, a, b []float64) { laneDot(dst[:Width], a, b[:len(a)]) }

func laneDotGo(dst, a, b []float64) {
	for t := 0; t < Width; t += 8 {
		d := (*[8]float64)(dst[t:])
		d[0], d[1], d[2], d[3], d[4], d[5], d[6], d[7] = eightDots(a, b, t)
	}
}

// eightDots is LaneDot for the eight lanes from t, whose sums stay in registers.
func eightDots(a, b []float64, t int) (s0, s1, s2, s3, s4, s5, s6, s7 float64) {
	for b = b[:len(a)]; t+8 <= len(a); t += Width {
		x, y := (*[8]float64)(a[t:t+8]), (*[8]float64)(b[t:t+8])
		s0, s1, s2, s3 = s0+x[0]*y[0], s1+x[1]*y[1], s2+x[2]*y[2], s3+x[3]*y[3]
		s4, s5, s6, s7 = s4+x[4]*y[4], s5+x[5]*y[5], s6+x[6]*y[6], s7+x[7]*y[7]
	}
	return s0, s1, s2, s3, s4, s5, s6, s7
}

// BlurSums is the number of values that SumBlur adds for each component.
const BlurSums = 5

// SumBlur adds weighted sums over the lanes of blurred, the output of Blur for
// the row mu. With responsibility κ, precision p and pull δ = (μ − μ_k)·p, each
// component gets the sums of κ, κδ, κ(δ² − p), κp and κp².
func SumBlur(sums, blurred, mu, weights, components []float64) {
	k := len(components) / 3
	sumBlur(sums[:BlurSums*k], blurred[:(BlurRows+2*k)*Width], mu[:Width], weights[:Width], components)
}

func sumBlurGo(sums, blurred, mu, weights, components []float64) {
	var scale Lanes
	laneOverGo(scale[:], weights, Row(blurred, BlurTotal), 0)
	centre := LanesOf(mu, 0)
	for k := range len(components) / 3 {
		precision, term, mean := LanesOf(blurred, BlurRows+2*k), LanesOf(blurred, BlurRows+2*k+1), components[3*k+1]
		var s0, s1, s2, s3, s4 float64
		for t, p := range precision {
			share, pull := scale[t]*term[t], (centre[t]-mean)*p
			s0, s1, s2, s3, s4 = s0+share, s1+share*pull, s2+share*(pull*pull-p), s3+share*p, s4+share*p*p
		}
		for i, sum := range [BlurSums]float64{s0, s1, s2, s3, s4} {
			sums[BlurSums*k+i] += sum
		}
	}
}

// PoolPrecision adds a row's terms to the two rows of sums, whose ratio is the
// one site precision that matches the posterior variance on average. It is in
// units of the source's prior variance, whose inverse is scale.
func PoolPrecision(sums, curvature, tau []float64, scale float64) {
	poolPrecision(curvature[:Width], tau[:Width], sums[:2*Width], scale)
}

func poolPrecisionGo(curvature, tau, sums []float64, scale float64) {
	above, below := LanesOf(sums, 0), LanesOf(sums, 1)
	for t := range above {
		gain := tau[t] * curvature[t]
		above[t] += gain
		below[t] += scale * tau[t] * (1 - gain)
	}
}

// Eliminate sets the row dst to (from − LaneDot(a, b))·scale, which is one step
// of a triangular solve in every lane. The rows dst and from may be the same.
func Eliminate(dst, from, a, b, scale []float64) {
	eliminate(dst[:Width], from[:Width], a, b[:len(a)], scale[:Width])
}

func eliminateGo(dst, from, a, b, scale []float64) {
	for t := 0; t < Width; t += 8 {
		d, f, c := (*[8]float64)(dst[t:]), (*[8]float64)(from[t:]), (*[8]float64)(scale[t:])
		s0, s1, s2, s3, s4, s5, s6, s7 := eightDots(a, b, t)
		d[0], d[1], d[2], d[3] = (f[0]-s0)*c[0], (f[1]-s1)*c[1], (f[2]-s2)*c[2], (f[3]-s3)*c[3]
		d[4], d[5], d[6], d[7] = (f[4]-s4)*c[4], (f[5]-s5)*c[5], (f[6]-s6)*c[6], (f[7]-s7)*c[7]
	}
}

// Polynomial sets the block dst to Σ_j series[j]·x^j. The blocks may be the same.
func Polynomial(dst, x, series []float64) {
	stepOf(dst, x, x)
	polynomial(dst, x, series)
}

func polynomialGo(dst, x, series []float64) {
	for t := 0; t+4 <= len(x); t += 4 {
		var s0, s1, s2, s3 float64
		x0, x1, x2, x3 := x[t], x[t+1], x[t+2], x[t+3]
		for j := len(series) - 1; j >= 0; j-- {
			c := series[j]
			s0, s1, s2, s3 = s0*x0+c, s1*x1+c, s2*x2+c, s3*x3+c
		}
		dst[t], dst[t+1], dst[t+2], dst[t+3] = s0, s1, s2, s3
	}
}
