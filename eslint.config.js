import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['build*/'] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      curly: 'error',
      eqeqeq: 'error',
      'max-len': ['error', { code: 100 }],
      'no-shadow': 'error',
      'no-var': 'error',
      'prefer-const': 'error',
      // Users' names and logs reach a page only as text.
      'no-restricted-properties': [
        'error',
        { property: 'innerHTML' },
        { property: 'outerHTML' },
        { property: 'insertAdjacentHTML' },
      ],
    },
  },
  { files: ['tests/**'], languageOptions: { globals: globals.node } },
];
