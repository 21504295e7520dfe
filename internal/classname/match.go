package classname

import (
	"slices"

	"github.com/mnistridge/mnistridge/internal/indices"
)

// Match returns the place among a model's names of each of the spellings, or −1. Unless exact is set, one that
// no name spells so goes to the only name that has its value, or else to the only one that looks like it.
func Match(spellings, names []string, exact bool) []int {
	places := indices.Of(spellings, names)
	for _, key := range []func(string) string{ByValue, likeness} {
		if exact || !slices.Contains(places, -1) {
			break
		}
		only := placesBy(key, names)
		for i, spelling := range spellings {
			if places[i] >= 0 {
				continue
			}
			if place, found := only[key(spelling)]; found {
				places[i] = place
			}
		}
	}
	return places
}

// Find is [Match] for one spelling.
func Find(spelling string, names []string, exact bool) int {
	if place := slices.Index(names, spelling); place >= 0 || exact {
		return place
	}
	return Match([]string{spelling}, names, false)[0]
}

// placesBy returns the place of the name that has each key, or −1 if several have it.
func placesBy(key func(string) string, names []string) map[string]int {
	places := make(map[string]int, len(names))
	for place, name := range names {
		if _, shared := places[key(name)]; shared {
			place = -1
		}
		places[key(name)] = place
	}
	return places
}
