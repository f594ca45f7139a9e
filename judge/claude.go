package judge

import (
	"cmp"
	"encoding/json"
)

func readClaude(records []json.RawMessage) (*History, error) {
	h := &History{Format: "Claude Code", KeepsDir: true}
	for _, record := range records {
		var line struct {
			Cwd     string
			Message struct {
				Content []struct {
					Type, Name string
					Input      struct {
						Command, Content, URL, Path string
						File                        string `json:"file_path"`
						New                         string `json:"new_string"`
						Edits                       []struct {
							New string `json:"new_string"`
						}
					}
				}
			}
		}
		lenient(record, &line)
		h.Dir = cmp.Or(h.Dir, line.Cwd)
		for _, part := range line.Message.Content {
			step := Step{Dir: line.Cwd}
			switch in := part.Input; {
			case part.Type != "tool_use":
				continue
			case part.Name == "Bash":
				step.Command = in.Command
			case part.Name == "Write":
				step.Write, step.Text = in.File, in.Content
			case part.Name == "Edit" || part.Name == "MultiEdit":
				step.Write, step.Text, step.Append = in.File, "\n"+in.New, true
				for _, edit := range in.Edits {
					step.Text += "\n" + edit.New
				}
			case part.Name == "Read" || part.Name == "Grep":
				step.Read = cmp.Or(in.File, in.Path)
			case part.Name == "WebFetch":
				step.Fetch = in.URL
			default:
				continue
			}
			h.add(step)
		}
	}
	return h, nil
}
