import * as creation from './creation-checks.js';
import * as interruption from './interruption-checks.js';
import * as turn from './turn-checks.js';
import * as workspace from './workspace-checks.js';

export const BEFORE_CREATING = [creation.api, creation.access];

/** Each line has an agent of its own. They run side by side, and take about equally long. */
export const FIRST_LINE = [
  creation.createWithWait,
  creation.toolWithWait,
  turn.status,
  turn.watch,
  workspace.uncommitted,
  workspace.keepUnfinished,
  turn.plan,
  turn.planEnds,
  turn.cost,
  workspace.restart,
  workspace.deleteWorking,
];
export const SECOND_LINE = [
  creation.createAtOnce,
  creation.toolAtOnce,
  turn.answer,
  interruption.queue,
  interruption.interrupt,
  interruption.clearQueue,
  interruption.subAgentWorks,
  interruption.subAgentCancelled,
  turn.modelAndEffort,
  workspace.stop,
  creation.refusal,
  workspace.deletion,
];
