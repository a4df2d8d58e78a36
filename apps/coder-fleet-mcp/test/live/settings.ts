import { setting } from '@quarterdeck/base';

export const LIVE = {
  project: setting.text({ name: 'CODER_LIVE_PROJECT', description: 'The template to use. Required.' }),
  role: setting.text({ name: 'CODER_LIVE_ROLE', description: 'Its preset, if not the default.' }),
  recording: setting.text({
    name: 'CODER_LIVE_RECORDING',
    description:
      "A file for Coder's answers, as JSON lines. Shapes, states, numbers and times are kept, ids are renumbered, and all other text is replaced.",
  }),
};
