package contest

import (
	"encoding/json"
	"fmt"
	"os"
)

// Save writes the results of a run to a file, as JSON.
func Save(path string, results []Result) error {
	data, err := json.MarshalIndent(results, "", "\t")
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o666)
}

// Load reads what Save wrote.
func Load(path string) (results []Result, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(data, &results); err != nil {
		return nil, fmt.Errorf("%s is not a saved run: %w", path, err)
	}
	return results, nil
}
