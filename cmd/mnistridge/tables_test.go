package main

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/internal/numpy"
)

// The results are those of scikit-learn's SimpleImputer, StandardScaler, MissingIndicator, OneHotEncoder and ridge.
func TestPublicTablesAsDownloaded(t *testing.T) {
	path := func(name string) string { return fixture.Path(t, "tables/"+name) }
	const split = " --test-size 0.2"
	for _, c := range []struct{ data, want string }{
		{path("penguins.csv") + " --label species" + split, "14 [] 274/275 68/69"},
		{path("titanic.csv") + " --label survived --drop alive" + split, "32 [alive] 595/712 148/179"},
		{path("mpg.csv") + " --label mpg --regress" + split, "10 [name] 0.825742"},
		{path("california.csv.gz") + " --label median_house_value --regress" + split, "14 [] 0.638135"},
		{path("adult-train.csv.gz") + " --test " + path("adult-test.csv.gz"), "108 [] 27370/32561 13716/16281"},
	} {
		r := newSession(t).json("train --lambda 1 --scale standard " + c.data)
		got := fmt.Sprintf("%d %v %d/%d %d/%d",
			r.Features, r.Ignored, r.Train.Correct, r.Train.Total, r.Test.Correct, r.Test.Total)
		if r.Classes == nil {
			got = fmt.Sprintf("%d %v %.6f", r.Features, r.Ignored, r.Test.R2)
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", c.data, got, c.want)
		}
	}
}

// rows turns "a,b / 1,2" into the text of a file.
func rows(text string) string { return strings.ReplaceAll(text, " / ", "\n") + "\n" }

// predicts checks a regression's predictions.
func (s *session) predicts(arguments string, want ...float64) {
	s.Helper()
	var got []float64
	for _, line := range strings.Fields(s.run("predict " + arguments))[1:] {
		got = append(got, fixture.Must(strconv.ParseFloat(line, 64)))
	}
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= 1e-9*max(math.Abs(b), 1) }) {
		s.Errorf("predict %s: got %v, want %v", arguments, got, want)
	}
}

func (s *session) hasClasses(command string, want ...string) {
	s.Helper()
	if got := s.json(command).Classes; !slices.Equal(got, want) {
		s.Errorf("%s: the classes are %q, want %q", command, got, want)
	}
}

func (s *session) ignores(command string, want ...string) {
	s.Helper()
	if got := s.json(command).Ignored; !slices.Equal(got, want) {
		s.Errorf("%s: it left out %q, want %q", command, got, want)
	}
}

func TestACategoryIsOneHot(t *testing.T) {
	s := newSession(t, "t.csv", rows("colour,y / blue,1 / blue,1 / green,4 / green,4 / red,7 / red,7"),
		"new.csv", rows("colour / blue / green / red / pink / RED"), "spaced.csv", rows("colour / dark red / pale red"))
	s.run("train t.csv --regress --lambda 1 -o m.npz", "colour=green", "categories   colour (3)")
	s.predicts("m.npz new.csv", 2, 4, 6, 4, 6)
	if !strings.Contains(s.stderr, `1 level that training did not have ("pink")`) {
		t.Errorf("the note is %q", s.stderr)
	}
	s.predicts("m.npz spaced.csv", 4, 4)
}

func TestAMissingNumberIsTheTrainingMean(t *testing.T) {
	s := newSession(t, "t.csv", rows("a,b,y / ,0,0 / ,,2 / ,2,4"), "new.csv", rows("a,b / 7,0 / ,3 / 7,"),
		"full.csv", rows("b,y / 0,0 / 1,2 / 5,4"), "lone.csv", "b\n\n0\n\nNA\n")
	s.ignores("train t.csv --regress --lambda 1 -o m.npz", "a")
	s.predicts("m.npz new.csv", 2-4.0/3, 2+8.0/3, 2)

	// No training cell is missing here. Blank lines are missing cells, so the output lines up with the input.
	s.run("sums full.csv --regress -o s.npz")
	for _, training := range []string{"full.csv --regress", "full.csv --regress --scale standard", "s.npz"} {
		s.run("train --lambda 0 -o m.npz " + training)
		s.predicts("m.npz lone.csv", 2, 2-10.0/7, 2, 2)
	}
}

func TestEveryModelFillsACellThatWasNeverMissing(t *testing.T) {
	s := newSession(t, "pets.csv", pets, "gap.csv", rows("size,noise / 3,"), "mean.csv", rows("size,noise / 3,5"))
	for _, flags := range []string{
		"", "--order 2", "--form dual", "--class-weight balanced", "--model nearest-means", "--model lda",
		"--model qda --reg 0.1", "--model softmax", "--model sigmoid --scale standard",
	} {
		s.run("train pets.csv -o m.npz " + flags)
		if got, want := s.run("predict m.npz gap.csv --scores"), s.run("predict m.npz mean.csv --scores"); got != want {
			t.Errorf("%s: got %q, want %q", flags, got, want)
		}
	}
}

func TestSpellingsOfMissing(t *testing.T) {
	const table = "a,c,y / 1,u,0 / %[1]s,%[1]s,1 / 3,v,1 / 4,u,%[1]s / 9,u,0"
	s := newSession(t, "t.csv", rows(fmt.Sprintf(table, "")))
	s.run("train t.csv -o want.npz", "skipped      1 row with no label")
	for mark, flags := range map[string]string{
		"NA": "", "n/a": "", "NaN": "", "NULL": "", "?": "", "#DIV/0!": "", "#n/a": "",
		"-": "--missing -,x", "-999.0": "--missing=-999", "77": "--missing 77",
	} {
		s.write("t.csv", rows(fmt.Sprintf(table, mark)))
		if r := s.json("train t.csv -o m.npz " + flags); r.Skipped != 1 || r.Features != 5 {
			t.Errorf("%s: it skipped %d rows, and has %d features", mark, r.Skipped, r.Features)
		}
		s.wantWeights("m.npz", weightsOf("want.npz")...)
		s.run("eval m.npz t.csv", "of 4") // the model remembers the spellings
	}

	s.write("t.csv", rows("a,region / 1,NA / 2,NA / 8,EU / 9,EU / 5,AS"))
	s.fails("train t.csv", `line 2, column 2 ("region"): "NA" may be a class, or mark a missing label; pass --missing`)
	s.hasClasses("train t.csv --missing=", "AS", "EU", "NA")
	s.hasClasses("train t.csv --missing NA", "AS", "EU")

	s.write("x.csv", rows("1 / 2 / 5 / 8 / 9"))
	for _, mark := range []string{"?", "", `""`} {
		s.write("y.txt", rows("a / a / "+mark+" / b / b"))
		if r := s.json("train x.csv --labels y.txt"); r.Skipped != 1 || r.Train.Correct != 4 {
			t.Errorf("with %q in a file of labels it skipped %d rows, and got %d right",
				mark, r.Skipped, r.Train.Correct)
		}
	}
}

func TestAWordAmongNumbersIsNamed(t *testing.T) {
	table := func(rows int, cell func(i int) string) string {
		return lines("a,b,c,y", rows, func(i int) string { return fmt.Sprintf("%d,%s,%[2]s,%d", i%7, cell(i), i%2) })
	}
	s := newSession(t)
	for _, at := range []int{0, 9, 700} {
		s.write("t.csv", table(at+10, func(i int) string {
			if i == at {
				return "about 5.1"
			}
			return fmt.Sprint(i % 3)
		}))
		for column, name := range []string{"b", "c"} { // one run names both
			place := fmt.Sprintf("line %d, column %d (%q)", at+2, column+2, name)
			s.fails("train t.csv", place+`: "about 5.1" is not a number`)
		}
		s.run("train t.csv --categorical b --drop c", "b (4)")
	}
	s.write("t.csv", table(60, func(i int) string { return []string{"unknown", fmt.Sprint(i, ".5")}[i%2] }))
	s.fails("train t.csv", "--missing")
	s.write("t.csv", table(60, func(i int) string { return []string{"1", "2", "."}[i%3] }))
	s.fails("train t.csv", `"." is not a number`)
	s.write("t.csv", table(60, func(i int) string { return []string{"2", "3", "4", "5more"}[i%4] }))
	s.run("train t.csv", "b (4), c (4)")
}

func TestMoneyAndPercentagesAreNumbers(t *testing.T) {
	s := newSession(t, "plain.csv", rows("p,r,y / 1200.5,0.12,a / -3,0.075,b / 45000,1,a / 7,0.5,b"),
		"shown.csv", rows(`p,r,y / "$1,200.50",12%,a / ($3.00),7.5%,b / "$45,000",100%,a / $7,50%,b`))
	s.run("train plain.csv -o want.npz")
	s.run("train shown.csv -o m.npz")
	s.wantWeights("m.npz", weightsOf("want.npz")...)
}

func TestMostlyDistinctTextIsLeftOut(t *testing.T) {
	people := func(from, count int) string {
		return lines("a,name,y", count, func(i int) string { return fmt.Sprintf("%d,Person %d,%d", i%5, from+i, i%2) })
	}
	s := newSession(t, "many.csv", people(0, 21), "few.csv", people(100, 20), "more.csv", people(200, 20))
	s.ignores("train many.csv", "name")
	s.run("train many.csv", `"name") is left out, since its text is mostly distinct`, "left out     name")
	s.ignores("train few.csv")
	s.ignores("train few.csv more.csv -o want.npz", "name")
	s.run("train many.csv --categorical name", "name (21)")

	for _, name := range []string{"many", "few", "more"} {
		s.run("sums " + name + ".csv -o " + name + ".npz")
	}
	for _, order := range []string{"many.npz few.npz", "few.npz many.npz"} {
		s.fails("sums -o all.npz "+order, "with the column in --drop, or all with it in --categorical")
	}
	s.ignores("train few.npz more.npz -o m.npz", "name")
	s.wantWeights("m.npz", weightsOf("want.npz")...)
	s.ignores("train many.npz few.csv", "name")
}

func TestIdentifiersAreLeftOut(t *testing.T) {
	sorted := func(header string, id func(i int) int) string {
		return lines(header, 40, func(i int) string { return fmt.Sprintf("%d,%d,%d", id(i), i*7%5, i/20) })
	}
	shuffled := func(i int) int { return 1000 + i*17%40 }
	s := newSession(t)
	for _, name := range []string{"id", "Id", "PassengerId", "row_id", "index", "...1", "X"} {
		s.write("t.csv", sorted(name+",a,label", shuffled))
		s.ignores("train t.csv", name)
		s.ignores("train t.csv --columns 1,2")
	}
	for _, id := range []func(int) int{shuffled, func(i int) int { return i }} { // pandas's index_label=False
		s.write("t.csv", sorted("a,label", id))
		s.ignores("train t.csv", "column 1")
	}
	for _, header := range []string{"acid,a,label", "X,Y,label", "body_index,a,label"} {
		s.write("t.csv", sorted(header, shuffled))
		s.ignores("train t.csv")
	}
	s.write("t.csv", sorted("store_id,a,label", func(i int) int { return i % 4 }))
	s.run("train t.csv", "2 features", "its values repeat")

	for first := range 2 {
		s.write("t.csv", sorted("day,a,label", func(i int) int { return first + i }))
		s.fails("train t.csv", "leave the column out with --drop, or choose the features with --columns")
		s.ignores("train t.csv --drop day", "day")
		s.run("train t.csv --columns day,a", "2 features")
		s.run("train t.csv --regress", "2 features")
	}
}

func TestDoubtfulLabelsAsk(t *testing.T) {
	labelled := func(label func(i int) string) string {
		return lines("a,price", 100, func(i int) string { return fmt.Sprint(i%7, ",", label(i)) })
	}
	s := newSession(t, "xy.csv", rows("x,y,price / 1,2,3 / 4,5,6"), "last.csv", rows("x,y / 1,2 / 4,5"),
		"fractions.csv", labelled(func(i int) string { return fmt.Sprint(i%3, ".5") }),
		"prices.csv", labelled(func(i int) string { return fmt.Sprint(1000 + 50*(i%25)) }),
		"money.csv", labelled(func(i int) string { return fmt.Sprintf(`"$%d,000"`, 10+i%25) }),
		"worded.csv", labelled(func(i int) string { return []string{"unknown", fmt.Sprint(i%9, ".5")}[min(i, 1)] }),
		"numbered.csv", labelled(func(i int) string { return fmt.Sprint(1 + i%25 + i%25/10) }))
	s.fails("train xy.csv", "name the label column with --label")
	s.run("train xy.csv --label price")
	s.run("train last.csv")
	s.run("train numbered.csv", "25 classes")

	const ask = "pass --regress to predict numbers, or pass --classify"
	for _, name := range []string{"fractions.csv", "prices.csv", "money.csv"} {
		s.fails("train "+name, ask)
		s.run("train --regress " + name)
		s.run("train --classify -o m.npz " + name)
		s.run("eval m.npz " + name)
		s.run("sums --classify -o s.npz " + name)
		s.run("train s.npz " + name)
	}
	s.fails("train worded.csv", `"unknown" may mark a missing one`)
	s.run("sums prices.csv -o s.npz", "--classify")
	s.fails("train s.npz", ask)
	s.run("train s.npz --classify", "25 classes")

	s.write("x.csv", rows("1 / 2 / 8 / 9"))
	s.write("y.txt", rows("0.5 / 0.5 / 1.5 / 1.5"))
	s.save("y.npy", numpy.Vector([]float64{0.5, 0.5, 1.5, 1.5}))
	for _, labels := range []string{"y.txt", "y.npy"} {
		s.fails("train x.csv --labels "+labels, ask)
		s.hasClasses("train x.csv --classify --labels "+labels, "0.5", "1.5")
	}
}

func TestLabelsAreKeptAsTyped(t *testing.T) {
	s := newSession(t, "codes.csv", rows("a,y / 1,02134 / 5,12E4 / 9,2134"),
		"versions.csv", rows("a,y / 1,3.1 / 9,3.10"),
		"ones.csv", rows("a,y / 1,1 / 2,1.0 / 3,1.000e+00 / 9,2"))
	s.hasClasses("train codes.csv --model nearest-means -o m.npz", "02134", "2134", "12E4")
	s.run("predict m.npz codes.csv", "prediction\n02134\n12E4\n2134\n")
	s.hasClasses("train versions.csv", "3.1", "3.10")
	s.hasClasses("train ones.csv", "1", "2")
}

func TestLookalikesAreJoined(t *testing.T) {
	s := newSession(t,
		"clean.csv", rows("c,y / Red,Spam / Red,Spam / Red,Spam / blue,Spam / blue,ham / Red,ham / blue,Spam"),
		"1.csv", rows("c,y / RED,SPAM / Red,spam. / Red,Spam"),
		"2.csv", rows("c,y / blue,Ｓｐａｍ / blue,ham / red.,ham / blue,Spam"),
		"letters.csv", rows("x,y / 1,a / 2,A / 3,b"), "levels.csv", rows("c,y / m,0 / M,1 / f,1"))
	s.run("train clean.csv -o want.npz")
	s.run("sums 1.csv -o 1.npz")
	s.run("sums 2.csv -o 2.npz")
	for _, data := range []string{"1.csv 2.csv", "2.npz 1.npz", "1.npz 2.csv"} {
		s.hasClasses("train -o m.npz "+data, "Spam", "ham")
		s.wantWeights("m.npz", weightsOf("want.npz")...)
		s.run("train "+data, `"SPAM", "spam.", "Ｓｐａｍ" as "Spam" in the labels`, `"RED", "red." as "Red" in column`)
		s.run("train --exact-text "+data, "4 features, 5 classes")
	}
	for _, name := range []string{"letters.csv", "levels.csv"} {
		s.fails("train "+name, "pass --exact-text")
		s.run("train --exact-text " + name)
		s.run("sums -o s.npz " + name)
		s.fails("train s.npz", "pass --exact-text")
	}
}

func TestTestLabelsMatchByValueOrLikeness(t *testing.T) {
	s := newSession(t, "t.csv", rows("a,y / 1,2134 / 2,2134 / 8,big / 9,big"),
		"test.csv", rows("a,y / 1,02134 / 9,BIG."))
	s.run("train t.csv -o m.npz")
	s.run("eval m.npz test.csv", "2 right")
	s.run("train t.csv --exact-text -o m.npz")
	s.fails("eval m.npz test.csv", "no label in test.csv is one of the model's classes")
}

func TestTabsWinOverSpacesInCells(t *testing.T) {
	s := newSession(t, "t.tsv", "kind of thing\tthe town\ty\n"+
		"Type 1\tNew York\tgrade 1\nType 2\tLa Paz\tgrade 2\nType 1\tLa Paz\tgrade 1\n")
	for _, flags := range []string{"--header", ""} {
		s.run("train t.tsv "+flags, "kind of thing (2), the town (2)", "3 right")
	}
}

func TestTablesOfOnlyText(t *testing.T) {
	const body = "sunny,hot,no / sunny,cool,yes / rain,hot,no / rain,cool,yes / sunny,hot,no"
	s := newSession(t, "named.csv", rows("sky,heat,play / "+body), "bare.csv", rows(body), "one.csv", rows("rain,cool"))
	for _, name := range []string{"named.csv", "bare.csv"} {
		s.run("train -o m.npz "+name, "5 rows × 4 features", "5 right")
		s.run("predict m.npz one.csv", "prediction\nyes\n")
	}
}

// A level and a gap first appear in the last row, which is past the first block and in one shard only.
func TestALateLevelOrGap(t *testing.T) {
	const count, header = 30_000, "a,b,c,late,y"
	row := func(i int) string {
		return fmt.Sprintf("%d.5,%d,%c,,%d", i%13, i%7, 'p'+i%3, (i%13+i%3)/8)
	}
	const last = "2.5,,new,word,1\n"
	s := newSession(t, "whole.csv", lines(header, count, row)+last,
		"first.csv", lines(header, count, row), "last.csv", header+"\n"+last)
	s.run("train whole.csv --lambda 1 -o want.npz", "c (4), late (2)", "filled       b,")
	s.run("sums first.csv -o first.npz")
	s.run("sums last.csv -o last.npz")
	for _, data := range []string{
		"whole.csv --max-memory 2MB", "first.csv last.csv", "last.csv first.csv", "first.npz last.npz",
		"last.npz first.npz", "first.npz last.csv", "last.npz first.csv",
	} {
		s.run("train --lambda 1 -o m.npz "+data, "30,001 rows × 9 features")
		s.wantWeights("m.npz", weightsOf("want.npz")...)
	}
}

func TestEveryCommandTakesATable(t *testing.T) {
	s := newSession(t, "t.csv", lines("a,c,y", 90, func(i int) string {
		return fmt.Sprintf("%s,%c,%d", []string{"", fmt.Sprint(i%11, ".5")}[min(i%9, 1)], 'p'+i%4, (i%11+i%4)/7)
	}))
	for _, command := range []string{
		"train --verify --plots p", "train --order 2 --scale standard --lambda 1 --verify",
		"train --model nearest-means --plots p", "train --model lda --plots p", "train --model qda --reg 0.1",
		"train --model softmax --order 2", "train --model sigmoid",
		"cv --plots p", "cv --folds loo", "cv --model softmax", "sweep --orders 1..3 --plots p --arrays a.npz",
	} {
		s.run(command + " t.csv -o m.npz")
		s.run("eval m.npz t.csv", "of 90")
	}
	s.fails("sums t.csv --order 2 -o s.npz", "could not merge")
	s.fails("train t.csv --conv 16", "text or missing cells")
	s.fails("train t.csv --drop y --label y", "cannot be left out")
	s.fails("train t.csv --categorical y", "is no feature")
	s.fails("train iris --categorical 1", "does not apply")
}

// The first release wrote these files from the rows "x,z,zip / 1,5,02134 / 2,4,02134 / 8,1,NA / 9,9,EU".
func TestVersion1FilesTakeTodaysRows(t *testing.T) {
	model := fixture.Must(filepath.Abs("testdata/v1-zip.npz"))
	summed := fixture.Must(filepath.Abs("testdata/v1-zip-sums.npz"))
	const old, added = "1,5,02134 / 2,4,02134 / 8,1,NA / 9,9,EU", "3,,02134 / 7,6,NA / 5,1,00501"
	s := newSession(t, "old.csv", rows("x,z,zip / "+old), "new.csv", rows("x,z,zip / "+added),
		"all.csv", rows(strings.ReplaceAll("x,z,zip / "+old+" / "+added, "02134", "2134")))
	s.run("eval "+model+" old.csv", "4 right")
	s.fails("predict "+model+" new.csv", `missing cells in "z", and the model has no means`)

	s.run("train all.csv --missing= -o want.npz")
	s.run("sums new.csv --missing= -o new.npz")
	s.run("sums " + summed + " new.csv -o both.npz")
	for _, data := range []string{summed + " new.csv", "new.npz " + summed, "both.npz"} {
		s.hasClasses("train -o m.npz "+data, "00501", "2134", "EU", "NA")
		s.wantWeights("m.npz", weightsOf("want.npz")...)
	}
	s.hasClasses("train both.npz old.csv", "00501", "2134", "EU", "NA")
}

func TestWhatIsNotDataIsNamed(t *testing.T) {
	const body = "kind,cost / a,1 / b,2 / a,3"
	s := newSession(t, "total.csv", rows(body+" / Total,6"), "twice.csv", rows("c,label / u,a / v,b / c,label / u,a"),
		"units.csv", lines("length,y", 50, func(i int) string { return fmt.Sprintf("%d.5 mm,%d", i%12, i%2) }),
		"terms.csv", lines("term,y", 50, func(i int) string { return fmt.Sprintf("%d months,%d", 12+i%3*12, i%2) }))
	for _, flags := range []string{"--regress", "--label kind"} {
		s.fails("train total.csv "+flags, `line 5, column 1 ("kind"): "Total" ends the table`)
		s.run("train total.csv --exact-text "+flags, "4 rows")
	}
	s.fails("train twice.csv", "line 4: this row repeats the header")
	s.fails("train units.csv", `the numbers have a unit, as "0.5 mm" does`)
	s.run("train terms.csv", "term (3)")
}

func TestARowOfNoWeightTeachesNoGap(t *testing.T) {
	const table = "a,b,w,y / 1,7,1,u / 2,3,1,u / 3,4,2,u / 8,4,1,v / 9,6,1,v / 7,6,1,v"
	s := newSession(t, "clean.csv", rows(table), "t.csv", rows(table+" / ,5,0,u"))
	for _, model := range []string{"ridge", "lda", "softmax", "nearest-means"} {
		s.run("train clean.csv --weight w -o want.npz --model " + model)
		s.run("train t.csv --weight w -o m.npz --model " + model)
		s.wantWeights("m.npz", weightsOf("want.npz")...)
	}
	s.run("cv t.csv --weight w --folds 2")
	s.run("sums t.csv --weight w -o s.npz", "7 rows × 2 features")
}
