/** The colour of a badge. */
export type Tone = 'good' | 'busy' | 'bad' | 'accent' | 'plain';
