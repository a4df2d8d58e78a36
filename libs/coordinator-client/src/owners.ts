import { AppError } from '@quarterdeck/base';

/** Why a user without `admin` cannot be served by a coordinator of this API level. */
export const cannotKeepOwnersApart = (level: number): AppError =>
  new AppError(
    'not_configured',
    "This coordinator cannot keep owners' sessions apart, so nothing was done.",
    {
      hint:
        level > 0
          ? 'Restart the coordinator on this version of Quarterdeck (`orchestrator-mcp local stop` does that for the local one), or use a token with the scope admin.'
          : "Use Quarterdeck's coordinator, or a token with the scope admin.",
      reason: 'no_owners',
    },
  );
