package sim

import "math"

// addWide gives the commonest forms a loop over all the lanes, which is several times quicker than a call for each.
func (t table) addWide() {
	for name, wide := range map[string]func(d, a, b, c *lanes){
		"mov.b32":    moveAll,
		"mov.b64":    moveAll,
		"selp.b32":   chooseAll,
		"selp.b64":   chooseAll,
		"and.pred":   andAll,
		"and.b64":    andAll,
		"fma.rn.f32": fma32All,
		"add.s64": func(d, a, b, _ *lanes) {
			for i := range d {
				d[i] = a[i] + b[i]
			}
		},
		"mul.lo.s64": func(d, a, b, _ *lanes) {
			for i := range d {
				d[i] = a[i] * b[i]
			}
		},
		"setp.lt.s64": func(d, a, b, _ *lanes) {
			for i := range d {
				d[i] = flag(int64(a[i]) < int64(b[i]))
			}
		},
		"fma.rn.f64": func(d, a, b, c *lanes) {
			for i := range d {
				d[i] = math.Float64bits(math.FMA(math.Float64frombits(a[i]), math.Float64frombits(b[i]), math.Float64frombits(c[i])))
			}
		},
	} {
		t[name].wide = wide
	}
}

func moveAll(d, a, _, _ *lanes) { *d = *a }

func chooseAll(d, yes, no, p *lanes) {
	for i := range d {
		d[i] = no[i] ^ (yes[i]^no[i])&-p[i]
	}
}

func andAll(d, a, b, _ *lanes) {
	for i := range d {
		d[i] = a[i] & b[i]
	}
}

// fma32All rounds twice where that cannot matter: a normal f32 is rounded wrongly only from an f64 that is half way to the next.
func fma32All(d, a, b, c *lanes) {
	const dropped, half = 1<<29 - 1, 1 << 28
	for i := range d {
		x, y, z := math.Float32frombits(uint32(a[i])), math.Float32frombits(uint32(b[i])), math.Float32frombits(uint32(c[i]))
		sum := float64(x)*float64(y) + float64(z)
		rounded := float32(sum)
		if math.Float64bits(sum)&dropped == half || sum != 0 && math.Abs(sum) < 0x1p-126 {
			rounded = fma32(x, y, z)
		}
		d[i] = uint64(math.Float32bits(rounded))
	}
}
