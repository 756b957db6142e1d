hpcpkg: {specs: [app/45fslnw55wqurndhhtrf7ntc72h6kyyu]}
