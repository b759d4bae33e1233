// Package loops has functions in plain Go, as a team would already have them, and exports that translate them.
package loops

import "math"

func normalCDF(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }

// BlackScholes returns the price of a European call.
func BlackScholes(spot, strike, rate, vol, expiry float64) float64 {
	if expiry <= 0 {
		return max(spot-strike, 0)
	}
	d1 := (math.Log(spot/strike) + (rate+vol*vol/2)*expiry) / (vol * math.Sqrt(expiry))
	d2 := d1 - vol*math.Sqrt(expiry)
	return spot*normalCDF(d1) - strike*math.Exp(-rate*expiry)*normalCDF(d2)
}

// Pendulum returns the energy of a damped pendulum after some steps. Its angle, speed, gravity and friction are in p.
func Pendulum(p []float64, steps int) float64 {
	const dt = 1e-4
	angle, speed := p[0], p[1]
	for range steps {
		speed -= dt * (p[2]*math.Sin(angle) + p[3]*speed/10)
		angle += dt * speed
	}
	return speed*speed/2 + p[2]*(1-math.Cos(angle))
}

// GARCH returns twice the negative log-likelihood of some returns. They follow the model's three parameters in p.
func GARCH(p []float64, n int) (loss float64) {
	variance := 1.0
	for _, r := range p[3 : 3+n] {
		loss += math.Log(variance) + r*r/variance
		variance = p[0] + p[1]*r*r + p[2]*variance
	}
	return loss
}

// Kepler follows an orbit of eccentricity p[0], and solves Kepler's equation at each of n times, from the answer at the last.
func Kepler(p []float64, n int) (distance float64) {
	anomaly := 0.0
	for i := range n {
		for {
			step := (anomaly - p[0]*math.Sin(anomaly) - p[1]*float64(i)) / (1 - p[0]*math.Cos(anomaly))
			if anomaly -= step; math.Abs(step) < 1e-9 {
				break
			}
		}
		distance += 1 - p[0]*math.Cos(anomaly)
	}
	return distance / float64(n)
}

// LLSQ is GradBench's least-squares fit of a polynomial to the sign function.
func LLSQ(x []float64, n int) (sum float64) {
	for i := range n {
		t := -1 + float64(2*i)/float64(n-1)
		miss, power := 0.0, 1.0
		if t != 0 {
			miss = math.Copysign(1, t)
		}
		for _, coefficient := range x {
			miss -= coefficient * power
			power *= t
		}
		sum += miss * miss
	}
	return sum / 2
}

// LSE is GradBench's log-sum-exp.
func LSE(x []float64) float64 {
	top := x[0]
	for _, v := range x {
		if v > top {
			top = v
		}
	}
	sum := 0.0
	for _, v := range x {
		sum += math.Exp(v - top)
	}
	return math.Log(sum) + top
}

// KMeans is GradBench's cost of a clustering: the sum of the squared distances from each point to its nearest centroid.
func KMeans(centroids, points [][]float64) (cost float64) {
	for _, point := range points {
		least := math.Inf(1)
		for _, centroid := range centroids {
			distance := 0.0
			for i, x := range point {
				distance += (x - centroid[i]) * (x - centroid[i])
			}
			if distance < least {
				least = distance
			}
		}
		cost += least
	}
	return cost
}
