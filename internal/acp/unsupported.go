package acp

import (
	"context"

	sdk "github.com/coder/acp-go-sdk"
)

// unsupported answers the methods that the agent does not advertise.
type unsupported struct{}

func (unsupported) Authenticate(context.Context, sdk.AuthenticateRequest) (none sdk.AuthenticateResponse, _ error) {
	return none, sdk.NewMethodNotFound("authenticate")
}

func (unsupported) Logout(context.Context, sdk.LogoutRequest) (none sdk.LogoutResponse, _ error) {
	return none, sdk.NewMethodNotFound("logout")
}

func (unsupported) CloseSession(context.Context, sdk.CloseSessionRequest) (none sdk.CloseSessionResponse, _ error) {
	return none, sdk.NewMethodNotFound("session/close")
}

func (unsupported) DeleteSession(context.Context, sdk.DeleteSessionRequest) (none sdk.DeleteSessionResponse, _ error) {
	return none, sdk.NewMethodNotFound("session/delete")
}

func (unsupported) ListSessions(context.Context, sdk.ListSessionsRequest) (none sdk.ListSessionsResponse, _ error) {
	return none, sdk.NewMethodNotFound("session/list")
}

func (unsupported) ResumeSession(context.Context, sdk.ResumeSessionRequest) (none sdk.ResumeSessionResponse, _ error) {
	return none, sdk.NewMethodNotFound("session/resume")
}

func (unsupported) SetSessionConfigOption(context.Context, sdk.SetSessionConfigOptionRequest) (none sdk.SetSessionConfigOptionResponse, _ error) {
	return none, sdk.NewMethodNotFound("session/set_config_option")
}

func (unsupported) SetSessionMode(context.Context, sdk.SetSessionModeRequest) (none sdk.SetSessionModeResponse, _ error) {
	return none, sdk.NewMethodNotFound("session/set_mode")
}
