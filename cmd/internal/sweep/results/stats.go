package results

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
)

const resamples = 10_000

// bootstrap returns the standard deviation of the mean over seeded resamples.
func bootstrap(values []float64) float64 {
	r := rand.New(rand.NewPCG(1, 0))
	means := make([]float64, resamples)
	for i := range means {
		for range values {
			means[i] += values[r.IntN(len(values))]
		}
		means[i] /= float64(len(values))
	}
	return stat.StdDev(means, nil)
}

// wilcoxon returns the two-sided p-value of the signed-rank test, as SciPy's
// defaults do: zeros are dropped and ties share their ranks; it is exact for at most
// 13 differences, or 50 without ties and zeros, and otherwise from the normal
// distribution. With no difference but zero it is 1.
func wilcoxon(differences []float64) float64 {
	d := slices.DeleteFunc(slices.Clone(differences), func(v float64) bool { return v == 0 })
	if len(d) == 0 {
		return 1
	}
	slices.SortFunc(d, func(a, b float64) int { return cmp.Compare(math.Abs(a), math.Abs(b)) })
	var ranks []int // doubled, so that shared ones are whole
	positive, total, squares, ties := 0, 0, 0.0, len(d) < len(differences)
	for from, to := 0, 0; from < len(d); from = to {
		for to < len(d) && math.Abs(d[to]) == math.Abs(d[from]) {
			to++
		}
		for _, v := range d[from:to] {
			rank := from + to + 1
			ranks, total, squares = append(ranks, rank), total+rank, squares+float64(rank)*float64(rank)
			if v > 0 {
				positive += rank
			}
		}
		ties = ties || to-from > 1
	}
	smaller := min(positive, total-positive)
	if len(differences) > 50 || ties && len(differences) > 13 {
		return math.Erfc(float64(total-2*smaller) / math.Sqrt(2*squares))
	}
	// chance[s] is that of a sum s, when each rank is positive by the toss of a coin.
	chance := make([]float64, smaller+1)
	chance[0] = 1
	for _, rank := range ranks {
		for s := smaller; s >= 0; s-- {
			chance[s] /= 2
			if s >= rank {
				chance[s] += chance[s-rank] / 2
			}
		}
	}
	return min(1, 2*stat.Mean(chance, nil)*float64(len(chance)))
}
