embed = [import('python').find_installation(), files('embed.py'), '@OUTPUT@']

program_dependencies += dependency('libmicrohttpd')
program_sources += files(
  'download.c', 'exchange.c', 'history.c', 'http.c', 'metrics.c', 'routes.c', 'web.c',
)
program_sources += custom_target(
  output: 'dashboard_pages.c',
  command: [
    embed, 'lsw_dashboard_pages',
    files(
      'pages/api.js', 'pages/dashboard.css', 'pages/dom.js', 'pages/farm.html', 'pages/farm.js',
      'pages/format.js', 'pages/icon.svg', 'pages/parts.js', 'pages/theme.css',
    ),
    '--at', '/jobs/',
    files(
      'pages/jobs/channels.js', 'pages/jobs/history.js', 'pages/jobs/job.html', 'pages/jobs/job.js',
      'pages/jobs/log.js', 'pages/jobs/painter.js', 'pages/jobs/strips.js',
      'pages/jobs/timeline.js',
    ),
  ],
)
