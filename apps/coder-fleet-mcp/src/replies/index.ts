import { listAgents } from './agents.js';
import { createSeveral } from './batch-creation.js';
import { cancel } from './cancellation.js';
import { showChanges } from './changes.js';
import { createOne } from './creation.js';
import { deleteAgents } from './deletion.js';
import { showHistory } from './history.js';
import { showLogs } from './logs.js';
import { listProjects } from './projects.js';
import { restart } from './restart.js';
import { listRoles } from './roles.js';
import { send } from './sending.js';
import { stopOrStart } from './transition.js';
import { wait } from './waiting.js';

/** The tools get these from the services, so that listing the tools loads none of them. */
export const replies = {
  cancel,
  createOne,
  createSeveral,
  deleteAgents,
  listAgents,
  listProjects,
  listRoles,
  restart,
  send,
  showChanges,
  showHistory,
  showLogs,
  stopOrStart,
  wait,
};
