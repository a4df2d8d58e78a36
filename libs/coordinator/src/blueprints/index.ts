export { profileBlueprint, runnerAgentBlueprint } from './built-in.js';
export { runnerMatches, whyNoMatch } from './demands.js';
export { BlueprintLibrary } from './library.js';
export { filledSecrets, fillEnvironment } from './placeholders.js';
export { planRun } from './plan.js';
export { preparationWarnings } from './preparation.js';
