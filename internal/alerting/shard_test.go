package alerting

import (
	"fmt"
	"testing"
)

func TestParseShard(t *testing.T) {
	t.Setenv("CLOUD_RUN_TASK_COUNT", "")
	t.Setenv("JOB_COMPLETION_INDEX", "")
	for text, want := range map[string]Shard{"": {}, "0/1": {0, 1}, "3/4": {3, 4}} {
		if got, err := ParseShard(text); got != want || err != nil {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"4", "4/4", "0/0", "-1/4", "/4", "1/", "a/b", "1/2/3"} {
		if got, err := ParseShard(text); err == nil {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestEachStackHasOneShardAndTheSharesAreEven(t *testing.T) {
	const stacks, count = 1000, 4
	var shares [count]int
	for number := range stacks {
		name, owners := fmt.Sprintf("teams/%d/default.tfstate", number), 0
		for index := range count {
			if (Shard{index, count}).Owns(name) {
				shares[index]++
				owners++
			}
		}
		if owners != 1 {
			t.Fatalf("%s has %d shards", name, owners)
		}
	}
	for _, share := range shares {
		if share < 200 || share > 300 {
			t.Errorf("the shares are %v", shares)
		}
	}
}
