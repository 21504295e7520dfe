package dd_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/mnistridge/mnistridge/linalg/dd"
)

func exact(x dd.Float) *big.Float {
	return new(big.Float).SetPrec(400).Add(big.NewFloat(x.Hi), big.NewFloat(x.Lo))
}

func TestArithmeticKeeps102Bits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func() dd.Float { return dd.Product(math.Exp(10*random.NormFloat64()), 1+random.Float64()) }
	for range 2000 {
		x, y := draw(), draw()
		a, b := exact(x), exact(y)
		check := func(name string, got dd.Float, want *big.Float) {
			ratio, _ := new(big.Float).Quo(new(big.Float).Sub(exact(got), want), want).Float64()
			if math.Abs(ratio) > 0x1p-102 {
				t.Fatalf("%s of %v and %v has relative error %g", name, x, y, ratio)
			}
		}
		check("Add", x.Add(y), new(big.Float).Add(a, b))
		check("Sub", x.Sub(y.Neg()), new(big.Float).Add(a, b))
		check("Mul", x.Mul(y), new(big.Float).Mul(a, b))
		check("Div", x.Div(y), new(big.Float).Quo(a, b))
		check("Sqrt", x.Sqrt(), new(big.Float).Sqrt(a))
	}
}

func Example() {
	fmt.Println(dd.Sum(1e20, 1).Sub(dd.Of(1e20)).Hi)
	// Output: 1
}
