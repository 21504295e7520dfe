package micro

import "math"

func solvePortable(args *solveArgs) {
	u, inverse := &args.u, &args.inverse
	for j := range args.strips * portableWidth {
		top := j/portableWidth*args.xStrip + 8*(j%portableWidth)
		p0, p1 := at[float64](args.x, top), at[float64](args.x, top+args.xStep)
		p2, p3 := at[float64](args.x, top+2*args.xStep), at[float64](args.x, top+3*args.xStep)
		x0 := *p0 * inverse[0]
		x1 := (*p1 - u[0][1]*x0) * inverse[1]
		x2 := (*p2 - u[0][2]*x0 - u[1][2]*x1) * inverse[2]
		x3 := (*p3 - u[0][3]*x0 - u[1][3]*x1 - u[2][3]*x2) * inverse[3]
		*p0, *p1, *p2, *p3 = x0, x1, x2, x3
	}
}

// solveByDividing returns a solve kernel, for no home, that divides by u's diagonal
// where the others multiply by its reciprocals.
func solveByDividing(rows, width int) func(*solveArgs) {
	return func(args *solveArgs) {
		for j := range args.strips * width {
			top := j/width*args.xStrip + 8*(j%width)
			for r := range rows {
				x := at[float64](args.x, top+r*args.xStep)
				for s := range r {
					*x -= args.u[s][r] * *at[float64](args.x, top+s*args.xStep)
				}
				*x /= args.u[r][r]
			}
		}
	}
}

func solveHomePortable(args *solveArgs) {
	for n := range args.strips * portableWidth * portableWidth {
		x, home := args.element(n/portableWidth/portableWidth, n/portableWidth%portableWidth, n%portableWidth)
		*x += *home
	}
	solvePortable(args)
	for n := range args.strips * portableWidth * portableWidth {
		x, home := args.element(n/portableWidth/portableWidth, n/portableWidth%portableWidth, n%portableWidth)
		*home = *x
	}
}

func (args *solveArgs) element(strip, i, j int) (x, home *float64) {
	return at[float64](args.x, strip*args.xStrip+i*args.xStep+8*j),
		at[float64](args.home, strip*args.homeStrip+i*args.homeStep+j*args.homeLane)
}

// factorPortable, unlike the vector kernels, takes a square of any order up to maxWidth.
func factorPortable(args *solveArgs, n int) {
	u := args.u[:n]
	for i := range u {
		for j := i; j < len(u); j++ {
			x, home := args.element(0, i, j)
			sum := *x + *home
			for k := range u[:i] {
				sum -= u[k][i] * u[k][j]
			}
			if j == i {
				u[i][i] = math.Sqrt(sum)
				args.inverse[i] = 1 / u[i][i]
			} else {
				u[i][j] = sum * args.inverse[i]
			}
			*x, *home = u[i][j], u[i][j]
		}
	}
}
