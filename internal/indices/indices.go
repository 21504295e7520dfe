// Package indices makes lists of indices.
package indices

import (
	"slices"
	"strings"
)

// Sequence returns the numbers from 0 to n−1.
func Sequence(n int) []int {
	list := make([]int, max(n, 0))
	for i := range list {
		list[i] = i
	}
	return list
}

// Of returns the index of each of names in a list, or −1.
func Of(names, list []string) []int {
	ordinals := make(map[string]int, len(list)) // from 1, so that a missing name has 0
	for k, name := range list {
		ordinals[name] = 1 + k
	}
	places := make([]int, len(names))
	for i, name := range names {
		places[i] = ordinals[name] - 1
	}
	return places
}

// OfAnyCase is [Of], but letter case only breaks ties.
func OfAnyCase(names, list []string) []int {
	if slices.Equal(names, list) {
		return Sequence(len(names))
	}
	places := Of(names, list)
	folded := Of(lowerCase(names), lowerCase(list))
	for i, place := range places {
		if place < 0 {
			places[i] = folded[i]
		}
	}
	return places
}

func lowerCase(names []string) (lower []string) {
	for _, name := range names {
		lower = append(lower, strings.ToLower(name))
	}
	return lower
}

// Pick returns list[places[0]], list[places[1]] and so on.
func Pick[T any](list []T, places []int) (picked []T) {
	picked = slices.Grow(picked, len(places))
	for _, place := range places {
		picked = append(picked, list[place])
	}
	return picked
}
