package hooks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// extendDelegation answers the hook before a tool that starts a subagent. It returns the tool's
// whole input with our message after the prompt, or nil to leave the input as it is.
func (c *call) extendDelegation(ctx context.Context) []byte {
	var subagent, prompt, addition string
	err := errors.Join(c.toolInput.decode("agent_name", &subagent), c.toolInput.decode("prompt", &prompt))
	if err != nil || !slices.Contains(c.profile.LocalSubagents, subagent) {
		return nil
	}
	message := c.handle(ctx)
	if message == nil || json.Unmarshal(fit(message, "%s", maxOutput(c.hook)), &addition) != nil {
		return nil
	}
	c.toolInput["prompt"] = wrap(prompt+"\n\n"+addition, "%s")
	input, err := json.Marshal(c.toolInput)
	if err != nil {
		return nil
	}
	return fmt.Appendf(nil, c.answer()+"\n", input)
}
