/** How the process ends. */

export const EXIT = { failed: 1, usage: 2, changesPending: 3 } as const;

/** Aborts on Ctrl-C, so that a command can release the Lease before it ends. */
export const interruption = new AbortController();

/** Set for a command that runs until it is stopped. A signal is then its ordinary end, with the exit status 0. */
export const lifetime = { endsBySignal: false };
