export { plural, TIME_ZONE, withLocalTimes } from './format.js';
export { describeArguments, filtersOf, type OpeningCall, rangeOf } from './opening-call.js';
export { isUp, type Process } from './process.js';
export { ApiError, failureOf, NOT_PASSED_ON, toError, type ToolReply } from './reply.js';
export { hrefOf, type Route, type ViewName } from './route.js';
export { forPeople } from './sentences.js';
export { hasOpenWork, isUnderWay, ORCHESTRATOR, type Session, stateOf, titleOf } from './session.js';
export type { Tone } from './tone.js';
