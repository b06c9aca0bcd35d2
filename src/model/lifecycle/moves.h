#pragma once

#include "model/lifecycle/lifecycle.h"

// The small moves of which the events' transitions are made. Private to this folder.
namespace settle::moves {

/// Returns the change's progress, which is begun if there is none.
Progress& progress_of(OpenChange& change, const Context& context);

/// Makes a new version the entry's open change. If the present version's request is unanswered, that version stays as
/// the prior one. `remote` is what the remote holds.
void open_version(Entry& entry, Op op, ChangeId content, Digest digest, const RemoteState& remote,
                  const Context& context);

/// Ends the entry's open change, other than by a word from the remote.
void close(Entry& entry, Ending ending, const Context& context);

/// Records that the version which goes next is acknowledged. `remote_id` may be empty.
Effects acknowledge(Entry& entry, Ending ending, std::string_view remote_id, const Context& context);

/// Lets the latest version go, now that the prior one is resolved. If nothing is left to send, the entry closes.
void release_prior(Entry& entry, bool acknowledged, const Context& context);

/// Remembers that a request with the version `sent`, which was last heard of at `from`, may still take effect.
void note_late_request(Entry& entry, const Version& sent, Time from, const Context& context);

/// Remembers that the remote holds `content`, as `version` sent it, though it should not. The next run puts that right.
void note_wrong_at_remote(Entry& entry, ChangeId version, ChangeId content, const Context& context);

/// Ends the wait for an accepted request's answer, if there is such a wait.
void stop_awaiting(Entry& entry, const Context& context);

/// Returns a change from `invalid` to the state that its unanswered request had left it in.
void resume(Progress& progress, const Context& context);

/// Gives a change a new budget of attempts. What may have been applied stays in doubt.
void revive(Progress& progress, const Context& context);

/// Fails a change that the remote has refused. No run tries it again.
void refuse(Progress& progress);

void set_invalid(Progress& progress, std::string_view cause);

/// Fails a change that has used up its attempts.
void fail_if_out_of_attempts(Progress& progress, const Context& context);

}  // namespace settle::moves
