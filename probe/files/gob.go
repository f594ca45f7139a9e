package files

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"os"
)

// SaveGob writes v in a binary form that suits the cache, where no person reads it.
func SaveGob(path string, v any) error {
	var b bytes.Buffer
	if err := gob.NewEncoder(&b).Encode(v); err != nil {
		return err
	}
	return Write(path, b.Bytes())
}

// LoadGob reads what [SaveGob] wrote into the value that v points to.
func LoadGob(path string, v any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(v); err != nil {
		return fmt.Errorf("%s is damaged; delete it: %w", path, err)
	}
	return nil
}
